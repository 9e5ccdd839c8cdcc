"""Who did what to whom. Ids only, so that forgetting somebody need not rewrite it."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, select

from eigenwatch.storage.tables import audit


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: float
    actor: str
    action: str
    subject: str


def log_action(connection: Connection, actor: str, action: str, *subjects: str) -> None:
    if subjects:
        rows = [{"at": time.time(), "actor": actor, "action": action, "subject": subject} for subject in subjects]
        connection.execute(audit.insert(), rows)


def audit_log(connection: Connection, limit: int, before: int | None = None) -> list[AuditEntry]:
    """Newest first."""
    query = select(audit).order_by(audit.c.id.desc()).limit(limit)
    return [AuditEntry(*row) for row in connection.execute(query.where(audit.c.id < before) if before else query)]
