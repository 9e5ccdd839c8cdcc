"""The Python API: open a site, enrol, identify, scan, run and retrain."""

from eigenwatch.site.api import Site
from eigenwatch.site.results import IdentifiedFace, Scan, ScannedVisit, Skipped

__all__ = ["IdentifiedFace", "Scan", "ScannedVisit", "Site", "Skipped"]
