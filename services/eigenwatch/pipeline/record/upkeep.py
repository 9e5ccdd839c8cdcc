"""What keeps a site within its limits without the operator."""

import time

from eigenwatch.actions.buffer_upkeep import drop_erased_from_buffer, drop_unnamed_from_buffer
from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.forgetting import forget_overdue
from eigenwatch.storage.buffer import trim
from eigenwatch.storage.retention import enforce_retention

ABANDONED = 180  # seconds of silence; detect reports an open visit every minute


def keep_up(context: SiteContext) -> None:
    keep = context.settings.keep
    enforce_retention(context.database, keep)  # first, since it frees room for the rest
    with context.change() as change:
        change.visits.close_abandoned(time.time() - ABANDONED)
    trim(context.buffer, keep)
    drop_unnamed_from_buffer(context)
    drop_erased_from_buffer(context)
    forget_overdue(context)
