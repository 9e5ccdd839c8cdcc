"""Reading visits."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple

from sqlalchemy import Connection, case, exists, func, select, tuple_

from eigenwatch.common.codec import unpack
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.spreadsheet import as_text
from eigenwatch.common.types import Box, Traits
from eigenwatch.messages import Verdict
from eigenwatch.storage.camera_names import name_in_sql, read_camera_names
from eigenwatch.storage.database import Database, batches
from eigenwatch.storage.outbox import Authority
from eigenwatch.storage.tables import crops, people, visits

PAGE = 2000
NEAREST = case((~visits.c.outranked, visits.c.nearest)).label("nearest")


@dataclass(frozen=True)
class StoredVisit:
    name: str | None
    has_picture: bool
    nearest: str | None
    """None if that person was in the same picture."""
    camera: str
    """Its name now."""
    camera_key: str
    id: str
    connection: str
    start: float
    end: float
    ended: bool
    moving: bool
    box: Box
    verdict: Verdict
    stranger: bool
    person: str | None
    score: float
    threshold: float
    reason: str
    model: int
    authority: Authority
    revision: int


@dataclass(frozen=True)
class VisitFilter:
    person: str | None = None
    """An id."""
    camera: str | None = None
    verdict: Verdict | None = None
    since: float | None = None
    until: float | None = None


class Naming(NamedTuple):
    person: str | None
    authority: Authority


def select_visits(connection: Connection, *conditions: Any, limit: int | None = None) -> list[StoredVisit]:
    """Newest first."""
    name = select(people.c.name).where(people.c.id == visits.c.person).scalar_subquery()
    has_picture = select(crops.c.visit).where(crops.c.visit == visits.c.id).exists()
    plain = (visits.c[field.name] for field in fields(StoredVisit)[5:])
    query = select(name, has_picture, NEAREST, name_in_sql(visits.c.camera), visits.c.camera, *plain).where(*conditions)
    rows = connection.execute(query.order_by(visits.c.start.desc(), visits.c.id.desc()).limit(limit))
    return [StoredVisit(*row) for row in rows]


def list_visits(
    connection: Connection, wanted: VisitFilter, limit: int, before: tuple[float, str] | None = None
) -> list[StoredVisit]:
    """`before` is the start and id of the last visit of the page before."""
    if wanted.person and wanted.verdict not in (None, "named"):
        return []
    equal = {"person": wanted.person, "verdict": None if wanted.person else wanted.verdict}
    conditions = [visits.c[column] == value for column, value in equal.items() if value is not None]
    if wanted.camera is not None:
        keys = read_camera_names(connection).keys_of(wanted.camera)
        seen = [key for key in keys if connection.scalar(select(exists().where(visits.c.camera == key)))]
        conditions.append(visits.c.camera.in_(seen))  # nearly always one, whose index then gives the order
    if wanted.since is not None:
        conditions.append(visits.c.start >= wanted.since)
    if wanted.until is not None:
        conditions.append(visits.c.start < wanted.until)
    if before:
        conditions.append(tuple_(visits.c.start, visits.c.id) < before)
    return select_visits(connection, *conditions, limit=limit)


def all_visits(database: Database, wanted: VisitFilter) -> Iterator[StoredVisit]:
    """A page at a time, so that a slow reader holds no transaction open."""
    before = None
    while True:
        with database.read() as connection:
            page = list_visits(connection, wanted, PAGE, before)
        yield from page
        if len(page) < PAGE:
            return
        before = page[-1].start, page[-1].id


def visits_by_id(connection: Connection, ids: Iterable[str]) -> list[StoredVisit]:
    return [visit for batch in batches(ids) for visit in select_visits(connection, visits.c.id.in_(batch))]


def cameras_with_visits(connection: Connection) -> set[str]:
    """Their keys. One step in the index for each camera, where DISTINCT would read every visit's entry."""
    found, last = set(), ""
    while last := connection.scalar(select(func.min(visits.c.camera)).where(visits.c.camera > last)) or "":
        found.add(last)
    return found


def visit_ids_of(connection: Connection, person: str) -> list[str]:
    return list(connection.scalars(select(visits.c.id).where(visits.c.person == person)))


def visits_pointing_to(connection: Connection, person: str) -> list[str]:
    """Those that are named as the person, or closest to them."""
    closest = connection.scalars(select(visits.c.id).where(visits.c.nearest == person))
    return list({*visit_ids_of(connection, person), *closest})


def named_by_models(connection: Connection, person: str, since_model: int = 0) -> list[str]:
    """The person's visits on which no operator has ruled, newest first."""
    theirs = visits.c.person == person, visits.c.authority != "operator", visits.c.model >= since_model
    return list(connection.scalars(select(visits.c.id).where(*theirs).order_by(visits.c.start.desc())))


def namings(connection: Connection, ids: Iterable[str]) -> dict[str, Naming]:
    """Of those that are stored. It reads far less than `visits_by_id`."""
    query = select(*visits.c["id", "person", "authority"])
    found = (connection.execute(query.where(visits.c.id.in_(batch))) for batch in batches(ids))
    return {id: Naming(person, authority) for rows in found for id, person, authority in rows}


def get_visit(connection: Connection, id: str) -> StoredVisit:
    if not (found := visits_by_id(connection, [id])):
        raise NotFoundError("there is no such visit")
    return found[0]


def visit_crop(connection: Connection, id: str) -> tuple[bytes, Traits]:
    row = connection.execute(select(crops.c.jpeg, crops.c.traits).where(crops.c.visit == id)).first()
    if row is None:
        raise NotFoundError("this visit's picture is no longer kept")
    return row.jpeg, unpack(row.traits, Traits)


def iso_time(seconds: float, zone: tzinfo | None = UTC) -> str:
    """None is this machine's zone."""
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone).isoformat(timespec="milliseconds")


def csv_lines(found: Iterable[StoredVisit], zone: tzinfo | None = None) -> Iterator[str]:
    def line(*cells: object) -> str:
        csv.writer(text := io.StringIO()).writerow(cells)
        return text.getvalue()

    yield line("id", "start", "end", "camera", "person", "verdict", "score", "model", "reason", "stranger")
    for visit in found:
        where = iso_time(visit.start, zone), iso_time(visit.end, zone), as_text(visit.camera)
        who = as_text(visit.name or ""), visit.verdict, round(visit.score, 2), visit.model, as_text(visit.reason)
        yield line(visit.id, *where, *who, str(visit.stranger).lower())
