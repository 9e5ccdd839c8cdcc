"""The time by which things are deleted for their age. A clock that has just jumped could have them all deleted."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.tables import audit

CLOCK = "clock"
STEADY = 3600  # seconds for which a clock that has jumped must run evenly
FAR = 86400  # seconds from the last reading, which count as a jump; a site that is off overnight is within them


class Reading(NamedTuple):
    now: float
    believed: float
    """What ages are measured against: now, or the last reading before a jump."""
    doubted_for: float
    """Seconds until the clock is believed again."""


def read_clock(connection: Connection, *, has_jumped: bool = False) -> Reading:
    now = time.time()
    if noted := get_state(connection, CLOCK):
        last = Reading(*noted)
    else:
        acted = connection.scalar(select(func.max(audit.c.at))) or now
        last = Reading(acted, acted, 0)
    wait = min(STEADY, last.now + last.doubted_for - now) if last.doubted_for else 0
    if has_jumped or abs(now - last.now) > FAR:
        # A site that is only opened now and then is always far from its last reading, and so goes by that one.
        return Reading(now, min(now, last.believed if wait > 0 else last.now), STEADY)
    return Reading(now, min(now, last.believed), wait) if wait > 0 else Reading(now, now, 0)


def note_clock(connection: Connection, *, has_jumped: bool = False) -> Reading:
    """Stores a reading, for every process to compare its own with."""
    set_state(connection, CLOCK, list(reading := read_clock(connection, has_jumped=has_jumped)))
    return reading
