"""Operators' recent changes, and undoing them."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Response

from eigenwatch.actions import undo
from eigenwatch.dashboard.callers import FOR_ADMINS, Acting, SiteBackend
from eigenwatch.dashboard.shapes import JPEG, Limit, Number, Page, Shown, Time, jpeg, page_of

router = APIRouter(prefix="/api/changes", tags=["changes"], dependencies=FOR_ADMINS)
ChangeId = Annotated[int, Path(ge=0, lt=2**31)]


class ChangeView(Shown):
    id: int
    """The answer to the request that made it has this in its `Eigenwatch-Change` header."""
    at: Time
    who: str
    summary: str
    undone: bool


class Undone(Shown):
    summary: str


@router.get("", response_model=Page[ChangeView])
def list_changes(backend: SiteBackend, limit: Limit = 50, after: Number | None = None) -> Any:
    """Newest first."""
    return page_of(undo.recent_changes(backend.context, limit + 1, after), limit, lambda change: change.id)


@router.get("/{id}/picture", **JPEG)
def change_picture(id: ChangeId, backend: SiteBackend) -> Response:
    """One of the faces that it was about."""
    return jpeg(undo.change_picture(backend.context, id))


@router.post("/{id}/undo")
def undo_change(id: ChangeId, context: Acting) -> Undone:
    """Reverses it whole. If what it changed has moved on, the answer is 412 with the reason."""
    return Undone(summary=undo.undo(context, id))
