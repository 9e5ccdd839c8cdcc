"""The limits of age and size on what the database holds."""

from typing import Any

from sqlalchemy import Column, func, select

from eigenwatch.settings.learning import Keep
from eigenwatch.storage.database import ROW_BYTES, Database
from eigenwatch.storage.tables import (
    audit,
    changes,
    crops,
    dismissed_visits,
    eigenspaces,
    models,
    outbox,
    refusals,
    visits,
)

HOUR, DAY = 3600, 86400
OUTBOX_SECONDS = 3 * DAY
MOST_LOG_ROWS = 1_000_000
BATCH = 5000  # rows a transaction, so that recording never waits long


def enforce_retention(database: Database, keep: Keep, now: float) -> None:
    _delete(database, visits.c.id, visits.c.stored < now - keep.visit_days * DAY)
    _delete(database, crops.c.visit, crops.c.named.is_(False), crops.c.stored < now - keep.unknown_hours * HOUR)
    if not keep.unknown_people:
        _delete(database, visits.c.id, visits.c.person.is_(None))
    _expire_changes(database, keep, now)
    _shrink_visits(database, keep.visit_megabytes * 1e6)
    recorded = now - keep.audit_days * DAY
    _delete(database, outbox.c.id, outbox.c.at < now - min(OUTBOX_SECONDS, keep.visit_days * DAY))
    _delete(database, audit.c.id, audit.c.at < recorded)
    _delete(database, refusals.c.id, refusals.c.created < recorded)
    replaced = models.c.gallery.is_(None), models.c.version.not_in(select(eigenspaces.c.id))
    _delete(database, models.c.version, models.c.created < recorded, *replaced)
    for log in (outbox, audit, refusals):
        _delete(database, log.c.id, log.c.id <= select(func.max(log.c.id) - MOST_LOG_ROWS).scalar_subquery())


def _expire_changes(database: Database, keep: Keep, now: float) -> None:
    """What Undo keeps lasts no longer than an unknown face, and a visit no longer than if it had stayed."""
    faces_from, visits_from = now - keep.unknown_hours * HOUR, now - keep.visit_days * DAY
    visit = dismissed_visits.c
    _delete(database, changes.c.id, changes.c.at < max(faces_from, visits_from))
    _delete(database, visit.id, visit.stored < visits_from)
    if not keep.unknown_people:
        _delete(database, visit.id, ~visit.named)
    expired = ~visit.named, visit.stored < faces_from, visit.picture.is_not(None)
    with database.read() as connection:
        is_due = connection.scalar(select(visit.id).where(*expired).limit(1))
    if is_due:
        with database.write() as connection:
            connection.execute(dismissed_visits.update().where(*expired).values(picture=None))


def _shrink_visits(database: Database, most_bytes: float) -> None:
    with database.read() as connection:
        count = connection.scalar(select(func.count()).select_from(visits)) or 0
        surplus = count * ROW_BYTES + (connection.scalar(select(func.sum(crops.c.size))) or 0) - most_bytes
    oldest = select(visits.c.id, crops.c.size).select_from(visits.outerjoin(crops)).order_by(visits.c.stored)
    while surplus > 0:
        with database.write() as connection:
            ids = []
            for id, size in connection.execute(oldest.limit(BATCH)).all():
                if surplus > 0:
                    surplus -= ROW_BYTES + (size or 0)
                    ids.append(id)
            if not ids:
                return
            connection.execute(visits.delete().where(visits.c.id.in_(ids)))


def _delete(database: Database, key: Column[Any], *conditions: Any) -> None:
    while True:
        with database.read() as connection:
            found = connection.scalars(select(key).where(*conditions).limit(BATCH)).all()
        if not found:
            return
        with database.write() as connection:
            connection.execute(key.table.delete().where(key.in_(found), *conditions))
