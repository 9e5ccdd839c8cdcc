"""Deciding, from the outbox, when somebody has arrived."""

import time
from collections.abc import Callable

from eigenwatch.messages import RECORDED
from eigenwatch.pipeline.notify import metrics
from eigenwatch.pipeline.notify.cameras import running_cameras
from eigenwatch.pipeline.notify.payload import EVENT_TYPES
from eigenwatch.storage.cameras import camera_keys
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.deliveries import Arrival, announce, announced
from eigenwatch.storage.outbox import Event, events_after, had_ended_before, last_event
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.status import StatusCache
from eigenwatch.storage.visits import StoredVisit, visits_by_id

HOLD = 5  # seconds for an unknown face to get its name; detect always sends a second verdict within three
LAG = 60  # seconds between a frame and its verdict, beyond which it is no longer news
LATE = 3600  # seconds after which an arrival that was missed while notify was down is not announced
SAVE_SECONDS = 10
CURSOR = "notify_cursor"


def begin_reading(connection: Connection) -> None:
    """What happened before notify was first configured is not news."""
    if get_state(connection, CURSOR) is None:
        set_state(connection, CURSOR, last_event(connection))


class Arrivals:
    """Announces each visit once for each verdict that its camera gave it. Reading events twice does no harm."""

    def __init__(
        self, database: Database, status_cache: StatusCache, enqueue: Callable[[Connection, list[Arrival]], None]
    ) -> None:
        """`enqueue` is called inside the transaction that records the announcements."""
        self._database, self._status_cache, self._enqueue = database, status_cache, enqueue
        self.cursor, self._saved, self._saved_at = 0, 0, time.monotonic()
        self._undecided: dict[str, Event] = {}

    def resume(self) -> None:
        """From where the last process to do this work had got to. A restored outbox may end before that."""
        with self._database.read() as connection:
            self.cursor = self._saved = min(get_state(connection, CURSOR, 0), last_event(connection))
        self._undecided = {}

    def step(self) -> list[Arrival]:
        now = time.time()
        with self._database.read() as connection:
            events = events_after(connection, self.cursor)
            for event in events:
                if event.visit and _is_from_camera(connection, event, now):
                    self._undecided.setdefault(event.visit, event)
            changed = {event.visit for event in events}
            ripe = {id: each for id, each in self._undecided.items() if id in changed or not _is_held(each, now)}
            visits = [v for v in visits_by_id(connection, ripe) if self._is_news(connection, v, ripe[v.id])]
        held = {v.id for v in visits if not (v.person or v.ended) and _is_held(ripe[v.id], now)}
        told = [v for v in visits if v.id not in held and (v.person or v.stranger)]
        ready = sorted(told, key=lambda v: ripe[v.id].id)
        arrivals = [Arrival(v.id, v.person, v.camera_key, ripe[v.id].at) for v in ready]
        undecided = {id: each for id, each in self._undecided.items() if id in held or id not in ripe}
        cursor = events[-1].id if events else self.cursor
        arrivals = self._commit(arrivals, min([cursor, *(each.id - 1 for each in undecided.values())]))
        self.cursor, self._undecided = cursor, undecided
        return arrivals

    def _is_news(self, connection: Connection, visit: StoredVisit, event: Event) -> bool:
        if visit.verdict not in EVENT_TYPES or not visit.start - LAG <= event.at <= visit.end + LAG:
            return False
        if visit.connection.startswith(RECORDED):
            return False
        before = announced(connection, visit.id)
        if visit.person in before or (before and visit.authority != "live"):
            return False
        return visit.camera_key in camera_keys(connection) or visit.camera_key in running_cameras(self._status_cache)

    def _commit(self, arrivals: list[Arrival], cursor: int) -> list[Arrival]:
        if not arrivals and (cursor == self._saved or time.monotonic() < self._saved_at + SAVE_SECONDS):
            return []
        with self._database.write() as connection:
            # Since they were read, a visit may have been erased, or announced by a replica that outlived its lease.
            stored = {visit.id for visit in visits_by_id(connection, [each.visit for each in arrivals])}
            arrivals = [a for a in arrivals if a.visit in stored and a.person not in announced(connection, a.visit)]
            for arrival in arrivals:
                announce(connection, arrival)
            self._enqueue(connection, arrivals)
            set_state(connection, CURSOR, cursor)
        self._saved, self._saved_at = cursor, time.monotonic()
        for arrival in arrivals:
            metrics.ANNOUNCED.labels("named" if arrival.person else "unknown").inc()
        return arrivals


def _is_held(event: Event, now: float) -> bool:
    return abs(now - event.at) < HOLD  # either way, since the clock may have been set back


def _is_from_camera(connection: Connection, event: Event, now: float) -> bool:
    """Whether the event is a camera's own report. Any event after a visit's end is a correction."""
    if event.authority != "live" or event.verdict not in EVENT_TYPES or event.at < now - LATE:
        return False
    return not (event.ended and had_ended_before(connection, event))
