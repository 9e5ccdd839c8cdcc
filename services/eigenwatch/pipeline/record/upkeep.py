"""What keeps a site within its limits without the operator."""

import logging

from eigenwatch.actions.buffer_upkeep import drop_erased_from_buffer, drop_unnamed_from_buffer
from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.forgetting import forget_overdue
from eigenwatch.common.clock import ClockSteps
from eigenwatch.storage.buffer import trim
from eigenwatch.storage.clock import STEADY, note_clock, read_clock
from eigenwatch.storage.retention import enforce_retention

log = logging.getLogger(__name__)
ABANDONED = 180  # seconds of silence; detect reports an open visit every minute
CLOCK_STEP = 300  # seconds; a smaller one deletes nothing much too early


class Upkeep:
    """`keep_up` again and again, which can also notice the clock being set in between."""

    def __init__(self, context: SiteContext) -> None:
        self._context, self._steps, self._has_jumped = context, ClockSteps(CLOCK_STEP), False

    def __call__(self) -> None:
        self._has_jumped |= self._steps.happened()  # kept until it is stored, since the database may be down
        keep_up(self._context, has_jumped=self._has_jumped)
        self._has_jumped = False


def keep_up(context: SiteContext, *, has_jumped: bool = False) -> None:
    keep = context.settings.keep
    with context.database.read() as connection:
        clock = read_clock(connection, has_jumped=has_jumped)
    enforce_retention(context.database, keep, clock.believed)  # first, since it frees room for the rest
    with context.change() as change:
        if note_clock(change.connection, has_jumped=has_jumped).doubted_for == STEADY:
            log.warning("the clock has jumped, so nothing more is deleted for its age until it has run for an hour")
        change.visits.close_abandoned(clock.now - ABANDONED)
    trim(context.buffer, keep, clock.believed)
    drop_unnamed_from_buffer(context)
    drop_erased_from_buffer(context)
    forget_overdue(context)
