"""What keeps a site within its limits without the operator."""

import time

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.forgetting import drop_buried_from_buffer, forget_overdue
from eigenwatch.storage.buffer import trim
from eigenwatch.storage.retention import enforce_retention

ABANDONED = 180  # seconds of silence; detect speaks of an open visit every minute


def keep_up(context: SiteContext) -> None:
    keep = context.settings.keep
    enforce_retention(context.database, keep)  # first, since it frees room for the rest
    with context.change() as change:
        change.visits.close_abandoned(time.time() - ABANDONED)
    trim(context.buffer, keep)
    if not keep.unknown_people:
        context.buffer.remove([entry.id for entry in context.buffer.entries() if not entry.person])
    drop_buried_from_buffer(context)
    forget_overdue(context)
