"""Changes to people who are already enrolled."""

import time
from datetime import datetime

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.errors import ChoiceNeededError, InputError, NotFoundError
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
from eigenwatch.storage.visits import visit_ids_of

MAX_CONSENT_LENGTH = 500


def rename(context: SiteContext, person: str, name: str) -> None:
    with context.change() as change:
        get_person(change.connection, person)
        if id_of(change.connection, name) not in (None, person):
            raise InputError(f"somebody is already named {clean_name(name)!r}; merge them if they are the same person")
        rename_person(change.connection, person, name)
        change.audit("rename", person)


def set_consent(context: SiteContext, person: str, reference: str | None, expires: float | None) -> None:
    if reference and (len(reference) > MAX_CONSENT_LENGTH or not reference.isprintable()):
        raise InputError(f"a consent reference is one line of at most {MAX_CONSENT_LENGTH} characters")
    if expires is not None and expires <= time.time():  # a mistyped year must not erase somebody
        raise InputError("that expiry date has passed; to erase somebody now, forget them")
    with context.change() as change:
        get_person(change.connection, person)
        save_consent(change.connection, person, reference or None, expires)
        change.audit("consent", person, detail=_expiry(expires))


def merge(context: SiteContext, person: str, into: str, consent_of: str | None = None) -> None:
    """`person`'s samples and visits become those of `into`, whose name stays.

    `consent_of` is whichever of the two has the consent that holds from now on. It is needed if they differ.
    """
    with context.change() as change:
        connection = change.connection
        merged, kept = get_person(connection, person), get_person(connection, into)
        if person == into:
            raise InputError("a person cannot be merged with themselves")
        reference, expires = _consent_after_merge(merged, kept, consent_of)
        _drop_clashing_samples(connection, person, into)
        note_former_visits(connection, into, former_visit_ids(connection, person))
        save_consent(connection, into, reference, expires)
        delete_person(connection, person, successor=into)
        bury(connection, "person", [person], successor=into)
        change.audit("merge", f"{person} into {into}", detail=_expiry(expires))
        change.rebuild("correct", "two people were merged")


def remove_sample(context: SiteContext, person: str, id: str) -> None:
    """With a person's last photo go their learned samples, which nothing vouches for any more."""
    with context.change() as change:
        connection = change.connection
        if not delete_samples(connection, [id], person=person):
            raise NotFoundError("there is no such sample")
        if not get_person(connection, person).photos:
            delete_samples(connection, person=person, origins=["learned"])
            # Their visits are about to lose the name, and forgetting will have no face to search by.
            note_former_visits(connection, person, visit_ids_of(connection, person))
        change.audit("remove sample", f"{id} of {person}")
        change.rebuild("correct", "a sample was removed")
    context.buffer.remove([id])  # or the next retrain would learn it again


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
