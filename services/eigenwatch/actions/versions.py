"""Versions, with which a caller says what they saw, so that a stale page overwrites nothing."""

from eigenwatch.common.addresses import redacted
from eigenwatch.common.errors import StaleError
from eigenwatch.common.names import derived_id
from eigenwatch.settings import Camera
from eigenwatch.storage.database import Connection
from eigenwatch.storage.people import Person, get_person
from eigenwatch.storage.visits import StoredVisit


def visit_version(visit: StoredVisit) -> str:
    """It covers who it is and whether an operator said so, and not what a camera still adds to an open visit."""
    return derived_id(visit.person, visit.authority == "operator")


def person_version(person: Person) -> str:
    return derived_id(person.name, person.consent, person.expires, person.photos)


def person_as_seen(connection: Connection, id: str, version: str | None) -> Person:
    person = get_person(connection, id)
    check_version(version, person_version(person), f"the record of {person.name}")
    return person


def camera_version(camera: Camera) -> str:
    """It covers the addresses only as they are shown, or it could be used to test guesses at a password."""
    addresses = {"url": camera.address, "substream": camera.substream and redacted(camera.substream)}
    return derived_id(camera.model_dump(mode="json") | addresses)


def check_version(seen: str | None, now: str, what: str) -> None:
    """A caller who gives no version takes whatever is there."""
    if seen not in (None, now):
        raise StaleError(f"{what} has changed meanwhile, so nothing was saved; look again")
