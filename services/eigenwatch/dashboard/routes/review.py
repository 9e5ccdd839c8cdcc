"""The review queue: doubtful visits and recurring unknown faces, grouped by face."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter, Query, Request

from eigenwatch.actions.review import questions, review_candidates
from eigenwatch.dashboard.callers import SiteBackend
from eigenwatch.dashboard.shapes import Number, Page, Shown
from eigenwatch.dashboard.visit_view import VisitView, shown_visits
from eigenwatch.storage.people import names_of
from eigenwatch.storage.visits import visits_by_id

router = APIRouter(prefix="/api/review", tags=["visits"])
MOST_FACES = 24  # as many as somebody really looks at before saying yes


class Group(Shown):
    person: str | None
    """Who it may be. Null for a recurring unknown face."""
    name: str | None
    count: int
    visits: list[VisitView]
    """The latest of them."""


class Review(Page[Group]):
    total: int
    ungrouped: int
    """New visits that have yet to be compared with the others."""


@router.get("")
def list_review(
    backend: SiteBackend, request: Request, limit: Annotated[int, Query(ge=1, le=20)] = 10, after: Number = 0
) -> Review:
    """The largest groups first."""
    with backend.database.read() as connection:
        candidates = review_candidates(connection)
    leaders = request.app.state.lookalikes.leaders([candidate.id for candidate in candidates])
    faces = defaultdict(list)
    for candidate in candidates:
        faces[leaders.get(candidate.id, candidate.id)].append(candidate)
    groups = questions(backend.context, faces.values())
    page = groups[after : after + limit]
    with backend.database.read() as connection:
        stored = visits_by_id(connection, [each.id for group, _ in page for each in group[:MOST_FACES]])
        visits = {visit.id: visit for visit in shown_visits(connection, stored)}
        names = names_of(connection, {person for _, person in page if person})
    items = [
        Group(person=person if person in names else None, name=names.get(person or ""), count=len(group), visits=shown)
        for group, person in page
        if (shown := [visits[each.id] for each in group[:MOST_FACES] if each.id in visits])
    ]
    return Review(
        items=items,
        next=str(after + limit) if groups[after + limit :] else None,
        total=len(groups),
        ungrouped=sum(candidate.id not in leaders for candidate in candidates),
    )
