"""What keeps a site within its limits without the operator."""

import time

from eigenwatch.actions.context import Gallery
from eigenwatch.actions.forgetting import drop_buried_from_buffer, forget_overdue
from eigenwatch.storage.buffer import trim
from eigenwatch.storage.retention import enforce_retention

ABANDONED = 180  # seconds of silence; detect speaks of an open visit every minute


def keep_up(gallery: Gallery) -> None:
    keep = gallery.settings.keep
    enforce_retention(gallery.database, keep)  # first, since it frees room for the rest
    with gallery.change() as change:
        change.ledger.close_abandoned(time.time() - ABANDONED)
    trim(gallery.buffer, keep)
    if not keep.unknown_people:
        gallery.buffer.remove([entry.id for entry in gallery.buffer.entries() if not entry.person])
    drop_buried_from_buffer(gallery)
    forget_overdue(gallery)
