"""Ids of people and visits that were erased, and must not come back."""

import time
from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Connection, select

from eigenwatch.storage.database import batches
from eigenwatch.storage.tables import tombstones

NOBODY = ""
"""The successor of somebody whose enrolment was undone. Their visits stay, without a name."""


def bury(
    connection: Connection,
    kind: Literal["person", "visit"],
    ids: Iterable[str],
    *,
    successor: str | None = None,
    finished: bool = True,
) -> None:
    values = {"kind": kind, "at": time.time(), "successor": successor, "finished": finished}
    for batch in batches(ids):
        if new := set(batch) - buried(connection, batch).keys():
            connection.execute(tombstones.insert(), [{"id": id, **values} for id in new])


def buried(connection: Connection, ids: Iterable[str]) -> dict[str, str | None]:
    """Those of the ids that have a tombstone, each with its successor if it was merged."""
    query = select(tombstones.c.id, tombstones.c.successor)
    return {
        id: successor
        for batch in batches(ids)
        for id, successor in connection.execute(query.where(tombstones.c.id.in_(batch)))
    }


def unbury(connection: Connection, ids: Iterable[str]) -> None:
    for batch in batches(ids):
        connection.execute(tombstones.delete().where(tombstones.c.id.in_(batch)))


def unfinished(connection: Connection) -> list[str]:
    """People whose forgetting was interrupted."""
    return list(connection.scalars(select(tombstones.c.id).where(~tombstones.c.finished)))


def finish(connection: Connection, id: str) -> None:
    connection.execute(tombstones.update().where(tombstones.c.id == id).values(finished=True))


def latest_people(connection: Connection, limit: int) -> list[str]:
    """Those most recently forgotten or merged."""
    latest = select(tombstones.c.id).where(tombstones.c.kind == "person").order_by(tombstones.c.at.desc())
    return list(connection.scalars(latest.limit(limit)))


def erased(connection: Connection, kind: Literal["person", "visit"]) -> set[str]:
    """All but the merged."""
    return set(
        connection.scalars(select(tombstones.c.id).where(tombstones.c.kind == kind, tombstones.c.successor.is_(None)))
    )
