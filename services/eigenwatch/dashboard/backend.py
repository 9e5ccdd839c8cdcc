"""What the dashboard is given of the site."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eigenwatch.actions.camera_trial import OpenCamera
from eigenwatch.actions.context import SiteContext
from eigenwatch.settings.dashboard import Dashboard
from eigenwatch.storage.database import Database
from eigenwatch.storage.status import StatusCache


@dataclass(frozen=True)
class Backend:
    context: SiteContext
    status_cache: StatusCache
    folder: Path
    notice: Callable[[], str | None]
    """What every page should say about the site, if anything."""
    is_waiting: Callable[[], bool] = lambda: False
    """Whether a service in this process is held up by a server or a disk."""
    open_camera: OpenCamera | None = None

    @property
    def database(self) -> Database:
        return self.context.database

    @property
    def settings(self) -> Dashboard:
        return self.context.settings.dashboard
