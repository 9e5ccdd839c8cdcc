"""Repeating one site's erasures in a backup of it, so that a restore brings nobody back."""

from typing import NamedTuple

from sqlalchemy import select

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.forgetting import drop_buried_from_buffer, forget_overdue
from eigenwatch.storage.database import Connection, batches
from eigenwatch.storage.models import current_model
from eigenwatch.storage.people import names_of
from eigenwatch.storage.tables import samples, tombstones
from eigenwatch.storage.tombstones import buried, bury


class Erasures(NamedTuple):
    """Ids. A merge is not among them: a restore undoes it."""

    people: set[str]
    visits: set[str]


def erasures_of(connection: Connection) -> Erasures:
    erased = select(tombstones.c.id).where(tombstones.c.successor.is_(None))
    people, visits = (set(connection.scalars(erased.where(tombstones.c.kind == kind))) for kind in ("person", "visit"))
    return Erasures(people, visits)


def repeat_erasures(context: SiteContext, erasures: Erasures) -> int:
    """Returns how many people that removed."""
    with context.change() as change:
        connection = change.connection
        known = buried(connection, erasures.people)
        # One who is merged in the backup lives on there under their successor's id.
        people = {known.get(id) or id for id in erasures.people if id not in known or known[id]}
        enrolled = names_of(connection, people).keys()
        bury(connection, "person", enrolled, finished=False)
        bury(connection, "person", people - enrolled)
    forget_overdue(context)
    with context.change() as change:
        connection = change.connection
        visits = erasures.visits - buried(connection, erasures.visits).keys()
        change.visits.erase(visits)
        guessed, dropped = samples.c.origin.in_(("rejected", "learned")), 0
        for batch in batches(visits):
            dropped += connection.execute(samples.delete().where(samples.c.id.in_(batch), guessed)).rowcount
        # Somebody enrolled after the backup may be in its eigenspaces all the same, as a stranger.
        if (dropped or people - enrolled) and (model := current_model(connection)):
            change.start_afresh("forget", "a person was forgotten", model.encoder)
    drop_buried_from_buffer(context)
    return len(enrolled)
