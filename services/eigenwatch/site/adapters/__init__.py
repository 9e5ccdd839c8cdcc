"""Choosing a site's stores and its bus."""

from pathlib import Path

from eigenwatch.settings import Settings
from eigenwatch.site.adapters.embedded import EmbeddedAdapters
from eigenwatch.site.adapters.interface import Adapters


def open_adapters(folder: Path, settings: Settings) -> Adapters:
    if settings.cluster is None:
        return EmbeddedAdapters(folder)
    from eigenwatch.site.adapters.cluster import ClusterAdapters

    return ClusterAdapters(folder, settings.cluster, settings.keep)
