"""Operators' recent changes, and what is kept so that each can be undone."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace
from sqlalchemy import Connection, select

from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.types import Traits
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import changes, crops, dismissed_visits, samples
from eigenwatch.storage.visit_rows import VisitRow

MOST_CHANGES = 500
TABLES = {changes.name, dismissed_visits.name}


@dataclass(frozen=True)
class StoredChange:
    id: int
    at: float
    actor: str
    summary: str
    people: list[str]
    faces: list[str]
    """The ids of the visits and samples that it touched."""
    undone: bool


class DismissedFace(msgspec.Struct, frozen=True):
    jpeg: bytes
    traits: Traits
    buffered: BufferEntry | None


class DismissedVisit(msgspec.Struct, frozen=True):
    row: VisitRow
    announced: list[str | None]
    face: DismissedFace | None


def save_change(
    connection: Connection, actor: str, summary: str, people: Sequence[str], faces: Sequence[str], reversal: bytes
) -> int:
    row = {"at": time.time(), "actor": actor, "summary": summary, "people": people, "faces": faces}
    id: int = connection.execute(changes.insert().values(**row, reversal=reversal).returning(changes.c.id)).scalar_one()
    connection.execute(changes.delete().where(changes.c.id <= id - MOST_CHANGES))
    return id


def save_dismissed(connection: Connection, change: int, visits: Iterable[DismissedVisit]) -> None:
    for each in visits:
        facts = {"id": each.row.id, "change": change, "named": bool(each.row.person), "stored": each.row.stored}
        packed = {
            "visit": pack(replace(each, face=None)),
            "picture": each.face and pack(each.face),
        }
        connection.execute(dismissed_visits.insert(), facts | packed)


def list_changes(connection: Connection, limit: int | None = None, before: int | None = None) -> list[StoredChange]:
    """Newest first."""
    return _changes(connection, *([] if before is None else [changes.c.id < before]), limit=limit)


def get_change(connection: Connection, id: int) -> StoredChange:
    if not (found := _changes(connection, changes.c.id == id)):
        raise NotFoundError(
            "that change cannot be undone: it is too old, or a forgetting or a restore has made it final"
        )
    return found[0]


def reversal_of(connection: Connection, id: int) -> bytes | None:
    reversal: bytes | None = connection.scalar(select(changes.c.reversal).where(changes.c.id == id))
    return reversal


def dismissed_by(connection: Connection, change: int) -> list[DismissedVisit]:
    """Those that have not expired since."""
    query = select(*dismissed_visits.c["visit", "picture"]).where(dismissed_visits.c.change == change)
    return [
        replace(unpack(visit, DismissedVisit), face=picture and unpack(picture, DismissedFace))
        for visit, picture in connection.execute(query)
    ]


def mark_undone(connection: Connection, id: int) -> None:
    connection.execute(changes.update().where(changes.c.id == id).values(reversal=None))
    connection.execute(dismissed_visits.delete().where(dismissed_visits.c.change == id))


def delete_changes(connection: Connection, ids: Iterable[int]) -> None:
    for batch in batches(ids):
        connection.execute(changes.delete().where(changes.c.id.in_(batch)))


def pictured(connection: Connection, faces: Iterable[str]) -> set[str]:
    """Those whose picture the site holds as a visit's or a sample's."""
    return {
        id
        for batch in batches(faces)
        for column in (crops.c.visit, samples.c.id)
        for id in connection.scalars(select(column).where(column.in_(batch)))
    }


def _changes(connection: Connection, *conditions: Any, limit: int | None = None) -> list[StoredChange]:
    columns = changes.c["id", "at", "actor", "summary", "people", "faces"]
    query: Any = select(*columns, changes.c.reversal.is_(None)).where(*conditions).order_by(changes.c.id.desc())
    return [StoredChange(*row) for row in connection.execute(query.limit(limit))]
