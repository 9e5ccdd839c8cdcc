"""Every change to a visit, written in the transaction that made it. Notify and the dashboard read it."""

import time
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sqlalchemy import Connection, func, select

from eigenwatch.messages import Verdict
from eigenwatch.storage.tables import outbox

EventKind: TypeAlias = Literal["arrival", "revision", "removal", "forgotten"]
Authority: TypeAlias = Literal["live", "rejudged", "operator"]


@dataclass(frozen=True)
class Event:
    """The visit as it was just after the change. `forgotten` has only `person`, `removal` only `visit`."""

    id: int
    at: float
    kind: EventKind
    visit: str | None
    camera: str | None
    person: str | None
    verdict: Verdict | None
    ended: bool | None
    authority: Authority | None


def add_event(connection: Connection, kind: EventKind, **facts: Any) -> None:
    connection.execute(outbox.insert(), {"at": time.time(), "kind": kind, **facts})


def add_removals(connection: Connection, visits: list[str]) -> None:
    """In one statement, since a forgetting removes thousands."""
    if visits:
        connection.execute(outbox.insert(), [{"at": time.time(), "kind": "removal", "visit": id} for id in visits])


def events_after(connection: Connection, id: int, limit: int = 500) -> list[Event]:
    query = select(outbox).where(outbox.c.id > id).order_by(outbox.c.id).limit(limit)
    return [Event(*row) for row in connection.execute(query)]


def last_event(connection: Connection) -> int:
    return connection.scalar(select(func.max(outbox.c.id))) or 0


def had_ended_before(connection: Connection, event: Event) -> bool:
    """Whether an earlier event already reported the end of this event's visit."""
    earlier = select(outbox.c.id).where(outbox.c.visit == event.visit, outbox.c.id < event.id, outbox.c.ended)
    return connection.scalar(earlier.limit(1)) is not None
