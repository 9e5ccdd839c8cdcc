"""How the site has improved: the named share over time, and what each retrain learned."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, func, select

from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import eigenspaces, models, people, samples, visits

STEPS = (20, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 30 * 86400)  # seconds
MOST_STEPS = 48
_IN_STEP = visits.c.start >= bindparam("first"), visits.c.start < bindparam("last")
_COUNTS = select(
    *(
        select(func.count()).where(visits.c.verdict == verdict, *_IN_STEP).scalar_subquery()
        for verdict in ("named", "unknown")
    )
)


@dataclass(frozen=True)
class Step:
    start: float
    end: float
    named: int
    unknown: int


@dataclass(frozen=True)
class TurningPoint:
    version: int
    kind: str
    created: float


@dataclass(frozen=True)
class LearnedSample:
    id: str
    person: str
    name: str


def named_over_time(connection: Connection, since: float) -> list[Step]:
    """From the first visit after `since` until now, in equal steps. Only an index is read."""
    now = time.time()
    first = connection.scalar(select(func.min(visits.c.start)).where(visits.c.start >= since))
    if first is None or first > now:
        return []
    step = next((step for step in STEPS if now - first <= MOST_STEPS * step), STEPS[-1])
    return [
        Step(start, start + step, *connection.execute(_COUNTS, {"first": start, "last": start + step}).one())
        for start in range(int(first // step) * step, int(now) + 1, step)
    ]


def turning_points(connection: Connection, since: float, limit: int) -> list[TurningPoint]:
    """The latest retrains and rollbacks."""
    query = select(*models.c["version", "kind", "created"]).order_by(models.c.version.desc()).limit(limit)
    rows = connection.execute(query.where(models.c.kind.in_(("retrain", "rollback")), models.c.created >= since))
    return [TurningPoint(*row) for row in rows]


def learned_by(connection: Connection, version: int) -> list[LearnedSample]:
    """The samples that this retrain added, as far as they are still kept."""
    row = connection.execute(select(*eigenspaces.c["learned", "parent"]).where(eigenspaces.c.id == version)).first()
    if row is None or row.parent is None:
        return []
    before = connection.scalar(select(eigenspaces.c.learned).where(eigenspaces.c.id == row.parent)) or []
    query = select(samples.c.id, samples.c.person, people.c.name).join(people).where(samples.c.origin == "learned")
    found = [
        LearnedSample(*sample)
        for batch in batches(set(row.learned) - set(before))
        for sample in connection.execute(query.where(samples.c.id.in_(batch)))
    ]
    return sorted(found, key=lambda sample: (sample.name, sample.id))
