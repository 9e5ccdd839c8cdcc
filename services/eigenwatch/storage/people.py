"""Enrolled people."""

import difflib
import secrets
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, ScalarSelect, func, select

from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.names import clean_name, name_key
from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import former_visits, outbox, people, samples, tombstones, visits


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    created: float
    consent: str | None
    """A reference to where their consent is recorded."""
    expires: float | None
    """When they will be forgotten."""
    photos: int
    """Enrolled and confirmed samples."""
    learned: int
    last_seen: float | None


class PersonRow(NamedTuple):
    id: str
    name: str
    created: float
    consent: str | None
    expires: float | None


def _count(*origins: str) -> ScalarSelect[int]:
    theirs = (samples.c.person == people.c.id, samples.c.active, samples.c.origin.in_(origins))
    return select(func.count()).where(*theirs).scalar_subquery()


def _people(connection: Connection, *conditions: Any, limit: int | None = None) -> list[Person]:
    last_seen = select(visits.c.end).where(visits.c.person == people.c.id).order_by(visits.c.start.desc()).limit(1)
    columns = people.c["id", "name", "created", "consent", "expires"]
    query: Any = select(*columns, _count("enrolled", "confirmed"), _count("learned"), last_seen.scalar_subquery())
    return [
        Person(*row) for row in connection.execute(query.where(*conditions).order_by(people.c.name_key).limit(limit))
    ]


def list_people(
    connection: Connection, limit: int | None = None, after: str = "", containing: str = ""
) -> list[Person]:
    """By name. `after` is the last name of the page before."""
    wanted = people.c.name_key.contains(containing.casefold(), autoescape=True)
    return _people(connection, people.c.name_key > after.casefold(), wanted, limit=limit)


def get_person(connection: Connection, id: str) -> Person:
    if not (found := _people(connection, people.c.id == id)):
        raise NotFoundError("there is no such person")
    return found[0]


def person_named(connection: Connection, name: str) -> Person:
    if found := _people(connection, people.c.name_key == name_key(name)):
        return found[0]
    near = difflib.get_close_matches(name, all_names(connection).values(), 1)
    raise NotFoundError(f"nobody named {name!r} is enrolled" + (f"; did you mean {near[0]!r}?" if near else ""))


def id_of(connection: Connection, name: str) -> str | None:
    id: str | None = connection.scalar(select(people.c.id).where(people.c.name_key == name_key(name)))
    return id


def names_of(connection: Connection, ids: Iterable[str]) -> dict[str, str]:
    query = select(people.c.id, people.c.name)
    return {id: name for batch in batches(ids) for id, name in connection.execute(query.where(people.c.id.in_(batch)))}


def all_names(connection: Connection) -> dict[str, str]:
    """Everybody's, by id."""
    return dict(connection.execute(select(people.c.id, people.c.name)).all())


def ids_by_key(connection: Connection, keys: Iterable[str]) -> dict[str, str]:
    """The people who have these name keys."""
    query = select(people.c.name_key, people.c.id)
    return {
        key: id for batch in batches(keys) for key, id in connection.execute(query.where(people.c.name_key.in_(batch)))
    }


def ensure_person(connection: Connection, name: str) -> str:
    """The id of the person with this name, who is created if need be."""
    return ensure_people(connection, [name])[0]


def ensure_people(connection: Connection, names: Sequence[str]) -> list[str]:
    keys = list(map(name_key, names))
    ids = ids_by_key(connection, keys)
    rows = []
    for name, key in zip(names, keys, strict=True):
        if key not in ids:
            ids[key] = secrets.token_hex(8)  # random, since the id is kept after the person is forgotten
            rows.append({"id": ids[key], "name": clean_name(name), "name_key": key, "created": time.time()})
    if rows:
        connection.execute(people.insert(), rows)
    return [ids[key] for key in keys]


def person_rows(connection: Connection, ids: Iterable[str]) -> dict[str, PersonRow]:
    query = select(*people.c[PersonRow._fields])
    found = (connection.execute(query.where(people.c.id.in_(batch))) for batch in batches(ids))
    return {row.id: PersonRow(*row) for rows in found for row in rows}


def save_person_row(connection: Connection, row: PersonRow) -> None:
    values = row._asdict() | {"name_key": name_key(row.name)}
    if not connection.execute(people.update().where(people.c.id == row.id).values(values)).rowcount:
        connection.execute(people.insert(), values)


def rename_person(connection: Connection, id: str, name: str) -> None:
    connection.execute(people.update().where(people.c.id == id).values(name=clean_name(name), name_key=name_key(name)))


def save_consent(connection: Connection, id: str, reference: str | None, expires: float | None) -> None:
    connection.execute(people.update().where(people.c.id == id).values(consent=reference, expires=expires))


def expired_people(connection: Connection, now: float) -> list[str]:
    return list(connection.scalars(select(people.c.id).where(people.c.expires <= now)))


def delete_person(connection: Connection, id: str, successor: str | None = None) -> None:
    """Whatever refers to them then refers to the successor, or to nobody. Without one their samples go."""
    columns = [visits.c.nearest, outbox.c.person, tombstones.c.successor]
    for column in [*columns, samples.c.person, visits.c.person] if successor else columns:
        connection.execute(column.table.update().where(column == id).values({column: successor}))
    connection.execute(people.delete().where(people.c.id == id))


def note_former_visits(connection: Connection, person: str, ids: Iterable[str]) -> None:
    """Ties visits to a person by something other than their name on them."""
    if new := set(ids) - set(former_visit_ids(connection, person)):
        connection.execute(former_visits.insert(), [{"person": person, "visit": id} for id in new])


def former_visit_ids(connection: Connection, person: str) -> list[str]:
    return list(connection.scalars(select(former_visits.c.visit).where(former_visits.c.person == person)))
