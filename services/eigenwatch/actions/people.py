"""Changes to people who are already enrolled."""

import time

from sqlalchemy import select

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.errors import InputError, NotFoundError
from eigenwatch.common.names import clean_name, name_key
from eigenwatch.storage.people import get_person, id_of
from eigenwatch.storage.samples import delete_sample
from eigenwatch.storage.tables import outbox, people, samples, tombstones, visits
from eigenwatch.storage.tombstones import bury

MAX_CONSENT_LENGTH = 500


def rename(context: SiteContext, person: str, name: str) -> None:
    with context.change() as change:
        get_person(change.connection, person)
        if id_of(change.connection, name) not in (None, person):
            raise InputError(f"somebody is already named {clean_name(name)!r}; merge them if they are the same person")
        values = {"name": clean_name(name), "name_key": name_key(name)}
        change.connection.execute(people.update().where(people.c.id == person).values(values))
        change.audit("rename", person)


def set_consent(context: SiteContext, person: str, reference: str | None, expires: float | None) -> None:
    if reference and (len(reference) > MAX_CONSENT_LENGTH or not reference.isprintable()):
        raise InputError(f"a consent reference is one line of at most {MAX_CONSENT_LENGTH} characters")
    if expires is not None and expires <= time.time():  # a mistyped year must not erase somebody
        raise InputError("that expiry date has passed; to erase somebody now, forget them")
    with context.change() as change:
        get_person(change.connection, person)
        change.connection.execute(
            people.update().where(people.c.id == person).values(consent=reference, expires=expires)
        )
        change.audit("consent", person)


def merge(context: SiteContext, person: str, into: str) -> None:
    """`person`'s samples and visits become those of `into`, whose name stays."""
    with context.change() as change:
        execute = change.connection.execute
        both = get_person(change.connection, person), get_person(change.connection, into)
        if person == into:
            raise InputError("a person cannot be merged with themselves")
        theirs = select(samples.c.id).where(samples.c.person.in_([person, into]), samples.c.origin != "rejected")
        execute(
            samples.delete().where(
                samples.c.person.in_([person, into]), samples.c.origin == "rejected", samples.c.id.in_(theirs)
            )
        )
        twins = select(samples.c.id).where(samples.c.person == into)
        execute(samples.delete().where(samples.c.person == person, samples.c.id.in_(twins)))
        for column in (samples.c.person, visits.c.person, visits.c.nearest, outbox.c.person, tombstones.c.successor):
            execute(column.table.update().where(column == person).values({column: into}))
        expires = min((each.expires for each in both if each.expires), default=None)
        execute(
            people.update()
            .where(people.c.id == into)
            .values(expires=expires, consent=both[1].consent or both[0].consent)
        )
        execute(people.delete().where(people.c.id == person))
        bury(change.connection, "person", [person], successor=into)
        change.audit("merge", f"{person} into {into}")
        change.rebuild("correct", "two people were merged")


def remove_sample(context: SiteContext, person: str, id: str) -> None:
    """With a person's last photo go their learned samples, which nothing vouches for any more."""
    with context.change() as change:
        if not delete_sample(change.connection, person, id):
            raise NotFoundError("there is no such sample")
        if not get_person(change.connection, person).photos:
            change.connection.execute(samples.delete().where(samples.c.person == person, samples.c.origin == "learned"))
        change.audit("remove sample", f"{id} of {person}")
        change.rebuild("correct", "a sample was removed")
    context.buffer.remove([id])  # or the next retrain would learn it again
