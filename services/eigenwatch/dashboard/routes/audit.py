"""The audit log."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from eigenwatch.actions.audit import read_audit
from eigenwatch.dashboard.callers import FOR_ADMINS, SiteBackend
from eigenwatch.dashboard.shapes import Bound, Limit, Number, Page, Shown, Text, Time, page_of

router = APIRouter(prefix="/api/audit", tags=["audit"], dependencies=FOR_ADMINS)


class AuditEntryView(Shown):
    id: int
    at: Time
    actor: str
    action: str
    subject: str
    detail: str | None
    """What changed, such as the role given, or whom a visit was confirmed as."""
    names: dict[str, str]
    """For the ids in the entry. A removed user or token keeps its name; somebody who was forgotten has none."""


@router.get("", response_model=Page[AuditEntryView])
def list_audit(
    backend: SiteBackend,
    who: Annotated[Text | None, Query(description="The name or id of a user or a token, even a removed one.")] = None,
    action: Text | None = None,
    since: Bound | None = None,
    until: Bound | None = None,
    limit: Limit = 50,
    after: Number | None = None,
) -> Any:
    """Newest first."""
    entries = read_audit(backend.context, limit + 1, after, who=who, action=action, since=since, until=until)
    return page_of(entries, limit, lambda entry: entry.id)
