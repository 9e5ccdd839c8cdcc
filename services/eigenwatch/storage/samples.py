"""People's samples: enrolled, confirmed, learned, and those they are known not to be."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, select

from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Origin, Sample
from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import samples

_DELETE = samples.delete().where(samples.c.person == bindparam("person"), samples.c.id == bindparam("id"))


@dataclass(frozen=True)
class SampleInfo:
    id: str
    origin: Origin
    created: float
    file: str | None
    """The photo it came from. Without one, `id` is the visit it came from."""


class Pictured(NamedTuple):
    sample: Sample
    crop: bytes
    file: str | None = None
    portrait: bytes | None = None


def active_samples(connection: Connection, *conditions: Any) -> list[Sample]:
    query = select(*samples.c["id", "person", "embedding", "origin"]).where(samples.c.active, *conditions)
    rows = connection.execute(query.order_by(samples.c.person, samples.c.id))
    return [Sample(id, person, unpack(embedding, Embedding), origin) for id, person, embedding, origin in rows]


def samples_of(connection: Connection, person: str) -> list[SampleInfo]:
    query = select(*samples.c["id", "origin", "created", "file"]).where(samples.c.person == person, samples.c.active)
    return [SampleInfo(*row) for row in connection.execute(query.order_by(samples.c.created, samples.c.id))]


def sample_crop(connection: Connection, person: str, id: str) -> bytes:
    crop: bytes | None = connection.scalar(select(samples.c.crop).where(samples.c.person == person, samples.c.id == id))
    if crop is None:
        raise NotFoundError("there is no such sample")
    return crop


def save_sample(connection: Connection, sample: Sample, crop: bytes, file: str | None = None) -> None:
    save_samples(connection, [Pictured(sample, crop, file)])


def save_samples(connection: Connection, pictured: Iterable[Pictured]) -> None:
    """Each replaces any of the same person and id."""
    rows = [
        {"person": sample.person, "id": sample.id, "origin": sample.origin, "embedding": pack(sample.embedding)}
        | {"active": True, "created": time.time(), "crop": crop, "portrait": portrait}
        | {"file": file and file.encode(errors="replace").decode()}  # a file's name need not be UTF-8
        for sample, crop, file, portrait in pictured
    ]
    if rows:
        connection.execute(_DELETE, [{"person": row["person"], "id": row["id"]} for row in rows])
        connection.execute(samples.insert(), rows)


def delete_sample(connection: Connection, person: str, id: str) -> bool:
    return bool(connection.execute(_DELETE, {"person": person, "id": id}).rowcount)


def activate_learned(connection: Connection, ids: Iterable[str]) -> None:
    """Makes these the only learned samples in use."""
    learned = samples.update().where(samples.c.origin == "learned")
    connection.execute(learned.where(samples.c.active).values(active=False))
    for batch in batches(ids):
        connection.execute(learned.where(samples.c.id.in_(batch)).values(active=True))
