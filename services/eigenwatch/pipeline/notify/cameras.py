"""The cameras that notify speaks of."""

from sqlalchemy import Connection, select

from eigenwatch.common.errors import UnavailableError
from eigenwatch.storage.status import StatusCache, camera_statuses
from eigenwatch.storage.tables import cameras


def listed_cameras(connection: Connection) -> set[str]:
    return set(connection.scalars(select(cameras.c.name)))


def running_cameras(status_cache: StatusCache) -> dict[str, bool]:
    """Whether each is up. Those on `run`'s command line are known only from here."""
    try:
        return {name: status.state == "up" for name, status in camera_statuses(status_cache).items()}
    except UnavailableError:
        return {}
