"""Asking the retrain service for a retrain."""

from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.storage.database import Connection
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.tombstones import unfinished

REQUESTS, REQUESTS_SERVED = "retrain_requests", "retrain_requests_served"
"""Counts rather than times, which a clock that is set back would put out of order."""
OWED_SINCE = "retrain_owed_since"
"""The version of a model that was published without the eigenspace, until a retrain follows it."""
RETRAINED_AT = "retrained_at"
"""When the last finished retrain read its inputs."""


def request_retrain(context: SiteContext) -> None:
    with context.change() as change:
        set_state(change.connection, REQUESTS, retrain_requests(change.connection) + 1)
        change.audit("retrain", "requested")


def retrain_requests(connection: Connection) -> int:
    return int(get_state(connection, REQUESTS, 0))


def is_retrain_requested(context: SiteContext) -> bool:
    """True until a retrain that began after the request has finished."""
    with context.database.read() as connection:
        return bool(retrain_requests(connection) > get_state(connection, REQUESTS_SERVED, 0))


def owe_retrain(change: Change) -> None:
    """For a change whose model has lost the eigenspace. Unlike a request, the retrain leaves a rollback standing."""
    set_state(change.connection, OWED_SINCE, change.published)


def is_retrain_owed(context: SiteContext) -> bool:
    """Not while an erasure is unfinished, since no retrain could publish."""
    with context.database.read() as connection:
        return bool(get_state(connection, OWED_SINCE, 0)) and not unfinished(connection)


def note_retrained(connection: Connection, version: int, began: float, requests: int) -> None:
    """A retrain that started from this model, after so many requests, has finished, whether or not it published."""
    set_state(connection, RETRAINED_AT, began)
    set_state(connection, REQUESTS_SERVED, max(requests, get_state(connection, REQUESTS_SERVED, 0)))
    if 0 < get_state(connection, OWED_SINCE, 0) <= version:
        set_state(connection, OWED_SINCE, 0)
