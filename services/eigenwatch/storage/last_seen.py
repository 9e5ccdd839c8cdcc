"""The latest named visits."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import people, visits

OVERLAP = 6 * 3600  # seconds by which a visit that ended last may have started before the newest


class LastSeen(NamedTuple):
    id: str
    person: str
    camera: str
    start: float
    end: float


def latest_visits(connection: Connection, cameras: Iterable[str], before: float) -> set[str]:
    """Ids of each person's last visit, each camera's last named one, and all that are open."""
    past, other = visits.c.start < before, visits.alias()
    theirs = select(other.c.start).where(other.c.person == people.c.id, other.c.start < before)
    newest = theirs.order_by(other.c.start.desc()).limit(1).correlate(people).scalar_subquery()
    recent = select(visits.c.id).where(visits.c.person == people.c.id, past, visits.c.start >= newest - OVERLAP)
    last = recent.order_by(visits.c.end.desc()).limit(1).scalar_subquery()
    ids = set(connection.scalars(select(last).select_from(people)))
    ids.update(connection.scalars(select(visits.c.id).where(visits.c.ended.is_(False))))
    for camera in cameras:
        named = select(visits.c.id).where(visits.c.camera == camera, visits.c.verdict == "named", past)
        ids.update(connection.scalars(named.order_by(visits.c.start.desc()).limit(1)))
    return set(filter(None, ids))


def named_among(connection: Connection, ids: Iterable[str], before: float) -> Iterator[LastSeen]:
    query: Any = select(*(visits.c[field] for field in LastSeen._fields))
    for batch in batches(ids):
        rows = connection.execute(query.where(visits.c.id.in_(batch)))
        yield from (LastSeen(*row) for row in rows if row.person and row.start < before)
