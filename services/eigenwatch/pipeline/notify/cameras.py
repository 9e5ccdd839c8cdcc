"""The cameras that are running now."""

from eigenwatch.common.errors import UnavailableError
from eigenwatch.storage.status import StatusCache, camera_statuses


def running_cameras(status_cache: StatusCache) -> dict[str, bool]:
    """Whether each is up. Those on `run`'s command line are known only from here."""
    try:
        return {name: status.state == "up" for name, status in camera_statuses(status_cache).items()}
    except UnavailableError:
        return {}
