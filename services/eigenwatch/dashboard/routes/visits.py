"""Visits, and an operator's verdicts on them."""

import itertools
from collections.abc import Iterator
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import StreamingResponse

from eigenwatch.actions import corrections, export
from eigenwatch.actions.suggestions import suggestion_for_visit
from eigenwatch.common.names import normal_form
from eigenwatch.common.periods import period
from eigenwatch.dashboard.callers import Acting, SiteBackend
from eigenwatch.dashboard.shapes import (
    JPEG,
    Bound,
    CacheKey,
    Given,
    Id,
    Ids,
    Limit,
    Page,
    Received,
    Recipient,
    Shown,
    Text,
    jpeg,
    page_of,
)
from eigenwatch.dashboard.visit_view import VisitView, shown_visits
from eigenwatch.messages import Verdict
from eigenwatch.storage import visits
from eigenwatch.storage.camera_names import read_camera_names
from eigenwatch.storage.cameras import camera_keys
from eigenwatch.storage.people import names_of
from eigenwatch.storage.visits import VisitFilter

router = APIRouter(prefix="/api/visits", tags=["visits"])
Cursor = Annotated[str | None, Query(pattern=r"^-?[0-9]{1,12}(\.[0-9]{1,25})?(e-[0-9]{1,3})?_.{1,100}$")]
Zone = Annotated[ZoneInfo | None, Query(description="The times' zone, such as Europe/Oslo. By default the site's.")]


class Visits(Given):
    visits: Ids
    versions: dict[Id, Id] = {}
    """By visit, the `version` that you last read. Any other by now gets 412."""


class Rejection(Visits):
    person: Id | None = None
    """By default whoever each visit was named as, or was closest to."""


class Confirmation(Visits, Recipient):
    pass


class Suggestion(Shown):
    person: str | None
    name: str | None


async def _filter(
    person: Annotated[Text | None, Query(description="A person's id.")] = None,
    camera: Annotated[Text | None, Query(description="A camera's name.")] = None,
    verdict: Verdict | None = None,
    since: Bound | None = None,
    until: Bound | None = None,
) -> VisitFilter:
    return VisitFilter(person or None, normal_form(camera) if camera else None, verdict, *period(since, until))


Wanted = Annotated[VisitFilter, Depends(_filter)]


@router.get("", response_model=Page[VisitView])
def list_visits(backend: SiteBackend, wanted: Wanted, limit: Limit = 50, after: Cursor = None) -> Any:
    """Newest first."""
    start, _, id = (after or "").partition("_")
    with backend.database.read() as connection:
        found = visits.list_visits(connection, wanted, limit + 1, (float(start), id) if after else None)
        page = page_of(found, limit, lambda visit: f"{float(visit.start)!r}_{visit.id}")
        return page | {"items": shown_visits(connection, page["items"])}


@router.get(".csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
def export_visits(context: Acting, wanted: Wanted, zone: Zone = None) -> StreamingResponse:
    """Every matching visit, newest first."""
    lines = export.export_visits(context, wanted, zone=zone)

    def chunks() -> Iterator[str]:
        yield "\ufeff"  # or Excel garbles accents
        while chunk := "".join(itertools.islice(lines, 1000)):
            yield chunk

    headers = {"Content-Disposition": 'attachment; filename="visits.csv"'}
    return StreamingResponse(chunks(), headers=headers, media_type="text/csv")


@router.get("/cameras", response_model=Page[str])
def list_visited_cameras(backend: SiteBackend) -> Any:
    """The names that `camera` can be: the site's cameras, and any others that have visits."""
    with backend.database.read() as connection:
        keys, names = camera_keys(connection) | visits.cameras_with_visits(connection), read_camera_names(connection)
    return {"items": sorted(set(map(names.name_of, keys)), key=str.casefold)}


@router.post("/confirm")
def confirm_visits(given: Confirmation, context: Acting) -> Received:
    """Says who these visits are. Their faces become that person's samples."""
    return Received(person=corrections.confirm(context, given.visits, **given.model_dump(exclude={"visits"})))


@router.post("/reject", status_code=204)
def reject_visits(given: Rejection, context: Acting) -> None:
    """Says that these visits are not this person."""
    corrections.reject(context, given.visits, given.person, given.versions)


@router.post("/dismiss", status_code=204)
def dismiss_visits(given: Visits, context: Acting) -> None:
    """Says that these visits are not faces, and erases them."""
    corrections.dismiss(context, given.visits, given.versions)


@router.get("/{id}")
def get_visit(id: str, backend: SiteBackend) -> VisitView:
    with backend.database.read() as connection:
        return shown_visits(connection, [visits.get_visit(connection, id)])[0]


@router.get("/{id}/suggestion")
def get_suggestion(id: str, backend: SiteBackend) -> Suggestion:
    """Whom it is named as, or may well be. It is never a name that an operator has refused for that face."""
    with backend.database.read() as connection:
        visit = visits.get_visit(connection, id)
        name = visit.name or names_of(connection, filter(None, [visit.nearest])).get(visit.nearest or "")
    person = suggestion_for_visit(backend.context, visit)
    return Suggestion(person=person, name=person and name)


@router.get("/{id}/picture", **JPEG)
def visit_picture(id: str, backend: SiteBackend, revision: CacheKey = None) -> Response:
    with backend.database.read() as connection:
        return jpeg(visits.visit_crop(connection, id)[0])
