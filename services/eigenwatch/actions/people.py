"""Changes to people who are already enrolled. `version` is the person's, as the operator saw them."""

import time
from datetime import datetime

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.undoable import Merger, Undoable
from eigenwatch.actions.versions import person_as_seen
from eigenwatch.common.errors import ChoiceNeededError, InputError
from eigenwatch.common.names import clean_name
from eigenwatch.storage.database import Connection
from eigenwatch.storage.people import (
    Person,
    delete_person,
    former_visit_ids,
    get_person,
    id_of,
    note_former_visits,
    rename_person,
    save_consent,
)
from eigenwatch.storage.samples import delete_samples, sample_origins
from eigenwatch.storage.tombstones import bury
from eigenwatch.storage.visits import visits_pointing_to

MAX_CONSENT_LENGTH = 500


def rename(context: SiteContext, person: str, name: str, version: str | None = None) -> None:
    with context.change() as change:
        old, undoable = person_as_seen(change.connection, person, version), Undoable(change, people=[person])
        if id_of(change.connection, name) not in (None, person):
            raise InputError(f"somebody is already named {clean_name(name)!r}; merge them if they are the same person")
        rename_person(change.connection, person, name)
        change.audit("rename", person)
        undoable.save(f"Renamed {old.name} to {clean_name(name)}")


def set_consent(
    context: SiteContext, person: str, reference: str | None, expires: float | None, version: str | None = None
) -> None:
    if reference and (len(reference) > MAX_CONSENT_LENGTH or not reference.isprintable()):
        raise InputError(f"a consent reference is one line of at most {MAX_CONSENT_LENGTH} characters")
    if expires is not None and expires <= time.time():  # a mistyped year must not erase somebody
        raise InputError("that expiry date has passed; to erase somebody now, forget them")
    with context.change() as change:
        old, undoable = person_as_seen(change.connection, person, version), Undoable(change, people=[person])
        save_consent(change.connection, person, reference or None, expires)
        change.audit("consent", person, detail=_expiry(expires))
        undoable.save(f"Changed the consent of {old.name}")


def merge(
    context: SiteContext, person: str, into: str, consent_of: str | None = None, version: str | None = None
) -> None:
    """`person`'s samples and visits become those of `into`, whose name stays.

    `consent_of` is whichever of the two has the consent that holds from now on. It is needed if they differ.
    """
    with context.change() as change:
        connection = change.connection
        merged, kept = person_as_seen(connection, person, version), get_person(connection, into)
        if person == into:
            raise InputError("a person cannot be merged with themselves")
        reference, expires = _consent_after_merge(merged, kept, consent_of)
        undoable = Undoable(change, faces=sample_origins(connection, person), people=[person, into])
        merger = Merger(person, visits_pointing_to(connection, person), former_visit_ids(connection, person))
        _drop_clashing_samples(connection, person, into)
        note_former_visits(connection, into, merger.former_visits)
        save_consent(connection, into, reference, expires)
        delete_person(connection, person, successor=into)
        bury(connection, "person", [person], successor=into)
        change.audit("merge", f"{person} into {into}", detail=_expiry(expires))
        change.rebuild("correct", "two people were merged")
        undoable.save(f"Merged {merged.name} into {kept.name}", recipient=into, merger=merger)


def _consent_after_merge(merged: Person, kept: Person, chosen: str | None) -> tuple[str | None, float | None]:
    both = {merged.id: merged, kept.id: kept}
    if chosen is not None:
        if chosen not in both:
            raise InputError("the consent that holds must be that of one of the two people")
        return both[chosen].consent, both[chosen].expires
    if merged.expires != kept.expires or len({merged.consent, kept.consent} - {None}) > 1:
        raise ChoiceNeededError(f"their consents differ: {_terms(merged)}; {_terms(kept)}. Say whose is to hold")
    return kept.consent or merged.consent, kept.expires


def _terms(person: Person) -> str:
    return f"{person.name}'s{f' ({person.consent})' if person.consent else ''} {_expiry(person.expires)}"


def _expiry(expires: float | None) -> str:
    return f"expires {datetime.fromtimestamp(expires):%Y-%m-%d %H:%M}" if expires else "does not expire"


def _drop_clashing_samples(connection: Connection, person: str, into: str) -> None:
    """Of a face that both have, one sample stays: a "yes" before a "not this person", and otherwise `into`'s."""
    merged, kept = sample_origins(connection, person), sample_origins(connection, into)
    shared = merged.keys() & kept.keys()
    overruled = {id for id in shared if kept[id] == "rejected"}
    delete_samples(connection, overruled, person=into)
    delete_samples(connection, shared - overruled, person=person)
