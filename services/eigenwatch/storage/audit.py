"""Who did what to whom. Ids only, so that forgetting somebody need not rewrite it."""

import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from eigenwatch.storage.tables import audit


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: float
    actor: str
    action: str
    subject: str
    detail: str | None
    """What changed, such as the role given."""


def log_action(connection: Connection, actor: str, action: str, *subjects: str, detail: str | None = None) -> None:
    if subjects:
        entry = {"at": time.time(), "actor": actor, "action": action, "detail": detail}
        connection.execute(audit.insert(), [entry | {"subject": subject} for subject in subjects])


def audit_log(
    connection: Connection,
    limit: int | None,
    before: int | None = None,
    *,
    actors: Collection[str] | None = None,
    action: str | None = None,
    since: float | None = None,
    until: float | None = None,
) -> list[AuditEntry]:
    """Newest first. `before` is the id of the last entry of the page before."""
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    if before:
        query = query.where(audit.c.id < before)
    if actors is not None:
        query = query.where(audit.c.actor.in_(actors))
    if action:
        query = query.where(audit.c.action == action)
    if since is not None:
        query = query.where(audit.c.at >= since)
    if until is not None:
        query = query.where(audit.c.at < until)
    return [AuditEntry(*row) for row in connection.execute(query)]


def last_logged_at(connection: Connection) -> float:
    return connection.scalar(select(func.max(audit.c.at))) or 0


def append_entries(connection: Connection, entries: Iterable[AuditEntry]) -> None:
    """Entries of another log, which get new ids."""
    if rows := [{key: value for key, value in vars(entry).items() if key != "id"} for entry in entries]:
        connection.execute(audit.insert(), rows)
