"""Writing the rows of visits and their pictures. Each change to a visit leaves its event in the outbox."""

import time
from collections.abc import Collection, Iterable
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, select

from eigenwatch.common.codec import pack
from eigenwatch.common.types import Box
from eigenwatch.messages import Crop, Verdict
from eigenwatch.storage.database import batches
from eigenwatch.storage.outbox import Authority, add_event, add_removals
from eigenwatch.storage.tables import crops, outbox, visits

_BY_ID = select(visits).where(visits.c.id.in_(bindparam("ids", expanding=True)))
_UPDATE = visits.update().where(visits.c.id == bindparam("which"))
_UPDATE_CROP = crops.update().where(crops.c.visit == bindparam("which"))


class VisitRow(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    camera: str
    connection: str
    start: float
    end: float
    ended: bool
    moving: bool
    poster: bool
    image: bool
    box: Box
    beside: list[str]
    live_revision: int
    stored: float
    verdict: Verdict
    stranger: bool
    person: str | None
    nearest: str | None
    score: float
    threshold: float
    reason: str
    model: int
    authority: Authority
    outranked: bool = False
    """It matched `nearest`, but so did a better face beside it."""
    revision: int = 0


def load_rows(connection: Connection, ids: Collection[str]) -> dict[str, VisitRow]:
    return {row.id: row for row in _rows(connection.execute(_BY_ID, {"ids": list(ids)}))} if ids else {}


def open_rows(connection: Connection, stored_before: float) -> list[VisitRow]:
    return _rows(connection.execute(select(visits).where(visits.c.ended.is_(False), visits.c.stored < stored_before)))


def poster_boxes(connection: Connection, camera: str) -> dict[str, Box]:
    """By visit, of those whose picture is still kept."""
    query = select(visits.c.id, visits.c.box).join(crops).where(visits.c.poster, visits.c.camera == camera)
    return dict(connection.execute(query).all())


def save_row(connection: Connection, old: VisitRow | None, new: VisitRow, cause: Authority | None = None) -> None:
    """`cause` is the event's authority, where that is not the visit's."""
    values = msgspec.structs.asdict(new) | {"revision": (old or new).revision + 1}
    if old is None:
        connection.execute(visits.insert(), values)
    else:
        connection.execute(_UPDATE, values | {"which": values.pop("id")})
        if bool(old.person) != bool(new.person):
            connection.execute(_UPDATE_CROP, {"which": new.id, "named": bool(new.person)})
    facts = {key: values[key] for key in ("camera", "person", "verdict", "ended")} | {
        "authority": cause or new.authority
    }
    add_event(connection, "revision" if old else "arrival", visit=new.id, **facts)


def save_crop(connection: Connection, visit: VisitRow, crop: Crop) -> None:
    jpeg = crop.picture.jpeg
    values = {"named": bool(visit.person), "stored": visit.stored, "size": len(jpeg), "jpeg": jpeg}
    values["traits"] = pack(crop.traits)
    if not visit.revision or not connection.execute(_UPDATE_CROP, {"which": visit.id, **values}).rowcount:
        connection.execute(crops.insert(), {"visit": visit.id, **values})


def repoint(connection: Connection, ids: Iterable[str], person: str, to: str) -> None:
    """Where these visits refer to one person, they then refer to the other."""
    for batch in batches(ids):
        for column in (visits.c.person, visits.c.nearest):
            connection.execute(visits.update().where(visits.c.id.in_(batch), column == person).values({column: to}))


def renew(connection: Connection, id: str) -> None:
    """Its age, and its picture's, count from now."""
    for update in (_UPDATE, _UPDATE_CROP):
        connection.execute(update, {"which": id, "stored": time.time()})


def delete_rows(connection: Connection, ids: Collection[str]) -> list[VisitRow]:
    """Returns those that there were."""
    connection.execute(outbox.delete().where(outbox.c.visit.in_(ids), outbox.c.kind != "removal"))
    deleted = _rows(connection.execute(visits.delete().where(visits.c.id.in_(ids)).returning(visits)))
    add_removals(connection, [row.id for row in deleted])
    return deleted


def _rows(result: Any) -> list[VisitRow]:
    return [VisitRow(**row._asdict()) for row in result]
