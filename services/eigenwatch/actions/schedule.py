"""Asking the retrain service for a retrain."""

import time

from eigenwatch.actions.context import SiteContext
from eigenwatch.storage.state import get_state, set_state

REQUESTED_AT = "retrain_requested_at"
RETRAINED_AT = "retrained_at"
"""When the last finished retrain read its inputs."""


def request_retrain(context: SiteContext) -> None:
    with context.change() as change:
        set_state(change.connection, REQUESTED_AT, time.time())
        change.audit("retrain", "requested")


def is_retrain_requested(context: SiteContext) -> bool:
    """True until a retrain that began after the request has finished."""
    with context.database.read() as connection:
        return bool(get_state(connection, REQUESTED_AT, 0) > get_state(connection, RETRAINED_AT, 0))
