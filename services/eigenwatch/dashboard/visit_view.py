"""A visit as the API gives it, in lists and in the event stream."""

from collections.abc import Sequence

from eigenwatch.actions.versions import visit_version
from eigenwatch.common.names import derived_id
from eigenwatch.dashboard.shapes import BoxList, Shown, Time
from eigenwatch.messages import Verdict
from eigenwatch.storage.database import Connection
from eigenwatch.storage.outbox import Authority
from eigenwatch.storage.people import names_of
from eigenwatch.storage.visits import StoredVisit


class VisitView(Shown):
    id: str
    camera: str
    """Its name now."""
    camera_id: str
    start: Time
    end: Time
    ended: bool
    verdict: Verdict
    stranger: bool
    """Not named, though seen well enough that an enrolled person would have been."""
    person: str | None
    """The id of the person that it was named as."""
    name: str | None
    nearest: str | None
    """The id of the most similar person, named or not. Null if that person was in the same picture."""
    nearest_name: str | None
    score: float
    """In standard deviations above what two different people score."""
    threshold: float
    reason: str
    """Why it was or was not named."""
    authority: Authority
    model: int
    revision: int
    version: str
    """It changes with the name, and when an operator first rules on it."""
    box: BoxList
    has_picture: bool


def shown_visits(connection: Connection, visits: Sequence[StoredVisit]) -> list[VisitView]:
    names = names_of(connection, {visit.nearest for visit in visits if visit.nearest})
    return [
        VisitView(
            **vars(visit),
            camera_id=derived_id(visit.camera_key),
            version=visit_version(visit),
            nearest_name=names.get(visit.nearest or ""),
        )
        for visit in visits
    ]
