"""Where each person was last seen, and who last came to each camera."""

import time
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from eigenwatch.pipeline.notify.arrivals import LAG
from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import people, visits

OVERLAP = 6 * 3600  # seconds by which a visit that ended last may have started before the newest


class LastSeen(NamedTuple):
    id: str
    person: str
    camera: str
    start: float
    end: float


class LastSeenIndex:
    """They move only forwards, unless the visit behind one is erased or loses its name."""

    def __init__(self) -> None:
        self.by_person: dict[str, LastSeen] = {}
        self.by_camera: dict[str, LastSeen] = {}

    def reload(self, connection: Connection, cameras: Collection[str]) -> None:
        past, other = visits.c.start < time.time() + LAG, visits.alias()
        theirs = select(other.c.start).where(other.c.person == people.c.id, other.c.start < time.time() + LAG)
        newest = theirs.order_by(other.c.start.desc()).limit(1).correlate(people).scalar_subquery()
        recent = select(visits.c.id).where(visits.c.person == people.c.id, past, visits.c.start >= newest - OVERLAP)
        last = recent.order_by(visits.c.end.desc()).limit(1).scalar_subquery()
        ids = set(connection.scalars(select(last).select_from(people)))
        ids.update(connection.scalars(select(visits.c.id).where(visits.c.ended.is_(False))))
        for camera in cameras:
            named = select(visits.c.id).where(visits.c.camera == camera, visits.c.verdict == "named", past)
            ids.update(connection.scalars(named.order_by(visits.c.start.desc()).limit(1)))
        found = list(_named(connection, filter(None, ids | {each.id for each in self._shown()})))
        self.by_person, self.by_camera = {}, {}
        self._note(found)

    def update(self, connection: Connection, changed: Collection[str], cameras: Collection[str]) -> None:
        """`changed` are ids of visits."""
        found = {seen.id: seen for seen in _named(connection, changed)}
        still = {(seen.id, seen.person) for seen in found.values()}
        if any(each.id in changed and (each.id, each.person) not in still for each in self._shown()):
            self.reload(connection, cameras)
        self._note(found.values())

    def _shown(self) -> list[LastSeen]:
        return [*self.by_person.values(), *self.by_camera.values()]

    def _note(self, last_seen: Iterable[LastSeen]) -> None:
        for new in last_seen:
            if (old := self.by_person.get(new.person)) is None or (new.end, new.id) >= (old.end, old.id):
                self.by_person[new.person] = new
            # By start, or two people who stand there together would take turns.
            if (old := self.by_camera.get(new.camera)) is None or (new.start, new.id) >= (old.start, old.id):
                self.by_camera[new.camera] = new


def _named(connection: Connection, ids: Iterable[str]) -> Iterator[LastSeen]:
    """A recording that is dated in the future would hide every real visit until then."""
    query: Any = select(*(visits.c[field] for field in LastSeen._fields))
    for batch in batches(ids):
        rows = connection.execute(query.where(visits.c.id.in_(batch)))
        yield from (LastSeen(*row) for row in rows if row.person and row.start < time.time() + LAG)
