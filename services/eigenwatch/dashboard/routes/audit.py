"""The audit log."""

import re
from typing import Any

from fastapi import APIRouter

from eigenwatch.dashboard.callers import FOR_ADMINS, SiteBackend
from eigenwatch.dashboard.shapes import Limit, Number, Page, Shown, Time, page_of
from eigenwatch.storage.access import list_tokens, list_users
from eigenwatch.storage.audit import audit_log
from eigenwatch.storage.people import names_of

router = APIRouter(prefix="/api/audit", tags=["audit"], dependencies=FOR_ADMINS)
ID = re.compile(r"\b[0-9a-f]{16}\b")


class AuditEntryView(Shown):
    id: int
    at: Time
    actor: str
    action: str
    subject: str
    names: dict[str, str]
    """Today's names for the ids in `actor` and `subject`. Somebody who has been forgotten has none."""


@router.get("", response_model=Page[AuditEntryView])
def list_audit(backend: SiteBackend, limit: Limit = 50, after: Number | None = None) -> Any:
    """Newest first."""
    with backend.database.read() as connection:
        entries = audit_log(connection, limit + 1, after)
        mentioned = [ID.findall(f"{entry.actor} {entry.subject}") for entry in entries]
        names = names_of(connection, {id for ids in mentioned for id in ids})
        names |= {account.id: account.name for account in list_users(connection) + list_tokens(connection)}
    found = [
        AuditEntryView(**vars(entry), names={id: names[id] for id in ids if id in names})
        for entry, ids in zip(entries, mentioned, strict=True)
    ]
    return page_of(found, limit, lambda entry: entry.id)
