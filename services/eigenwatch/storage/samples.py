"""People's samples: enrolled, confirmed, learned, and those they are known not to be."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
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


@dataclass(frozen=True)
class StoredSample(SampleInfo):
    person: str
    embedding: Embedding
    crop: bytes
    portrait: bytes | None


class SampleRow(msgspec.Struct, frozen=True):
    """As it is stored, to be put back later."""

    person: str
    id: str
    origin: Origin
    active: bool
    created: float
    file: str | None
    embedding: bytes
    crop: bytes
    portrait: bytes | None


class Pictured(NamedTuple):
    sample: Sample
    crop: bytes
    file: str | None = None
    portrait: bytes | None = None


def active_samples(connection: Connection) -> list[Sample]:
    query = select(*samples.c["id", "person", "embedding", "origin"]).where(samples.c.active)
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


def stored_samples(connection: Connection, person: str | None = None) -> list[StoredSample]:
    """One person's or everybody's, in use or not, with their pictures."""
    query = select(samples).where(samples.c.person == person) if person else select(samples)
    return [
        StoredSample(
            row.id,
            row.origin,
            row.created,
            row.file,
            row.person,
            unpack(row.embedding, Embedding),
            row.crop,
            row.portrait,
        )
        for row in connection.execute(query)
    ]


def sample_rows(connection: Connection, ids: Iterable[str]) -> list[SampleRow]:
    """Everybody's samples of these faces."""
    found = (connection.execute(select(samples).where(samples.c.id.in_(batch))) for batch in batches(ids))
    return [SampleRow(*row) for rows in found for row in rows]


def insert_sample_rows(connection: Connection, rows: Iterable[SampleRow]) -> None:
    if values := [msgspec.structs.asdict(row) for row in rows]:
        connection.execute(samples.insert(), values)


def rejected_embeddings(connection: Connection, people: Iterable[str]) -> dict[str, dict[str, Embedding]]:
    """For those of the people who have any, the faces that are not theirs, by id."""
    query = select(*samples.c["person", "id", "embedding"]).where(samples.c.origin == "rejected")
    found: dict[str, dict[str, Embedding]] = {}
    for batch in batches(people):
        for person, id, embedding in connection.execute(query.where(samples.c.person.in_(batch))):
            found.setdefault(person, {})[id] = unpack(embedding, Embedding)
    return found


def sample_origins(connection: Connection, person: str) -> dict[str, Origin]:
    """By id, in use or not."""
    return dict(connection.execute(select(*samples.c["id", "origin"]).where(samples.c.person == person)).all())


def replace_face(connection: Connection, sample: StoredSample, embedding: Embedding, crop: bytes) -> None:
    this = samples.update().where(samples.c.person == sample.person, samples.c.id == sample.id)
    connection.execute(this.values(embedding=pack(embedding), crop=crop))


def delete_samples(
    connection: Connection,
    ids: Iterable[str] | None = None,
    *,
    person: str | None = None,
    origins: Iterable[Origin] = (),
    since: float | None = None,
) -> int:
    """Those that meet every condition given. Returns how many."""
    query = samples.delete()
    if person is not None:
        query = query.where(samples.c.person == person)
    if origins:
        query = query.where(samples.c.origin.in_(origins))
    if since is not None:
        query = query.where(samples.c.created >= since)
    queries = [query] if ids is None else [query.where(samples.c.id.in_(batch)) for batch in batches(ids)]
    return sum(connection.execute(each).rowcount for each in queries)


def activate_learned(connection: Connection, ids: Iterable[str]) -> None:
    """Makes these the only learned samples in use."""
    learned = samples.update().where(samples.c.origin == "learned")
    connection.execute(learned.where(samples.c.active).values(active=False))
    for batch in batches(ids):
        connection.execute(learned.where(samples.c.id.in_(batch)).values(active=True))
