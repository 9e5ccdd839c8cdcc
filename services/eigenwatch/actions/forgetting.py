"""Erasing a person from every store. Each step can be repeated, so an interrupted erasure is finished later."""

import time
from collections.abc import Collection
from typing import NamedTuple

from eigenwatch.actions.buffer_upkeep import drop_erased_from_buffer
from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.schedule import owe_retrain
from eigenwatch.actions.traces import unnamed_traces
from eigenwatch.actions.undoable import make_final
from eigenwatch.actions.versions import person_as_seen
from eigenwatch.common.errors import NotFoundError, UnavailableError
from eigenwatch.storage import tombstones
from eigenwatch.storage.clock import read_clock
from eigenwatch.storage.database import Connection, batches
from eigenwatch.storage.models import current_model
from eigenwatch.storage.outbox import add_event
from eigenwatch.storage.people import delete_person, expired_people, names_of
from eigenwatch.storage.samples import delete_samples, sample_origins
from eigenwatch.storage.visits import visit_ids_of

BATCH = 2000  # visits erased in one transaction
BREATHER = 0.11  # seconds between two; a writer that waits for SQLite looks again every 0.1


class Erasures(NamedTuple):
    """Ids. A merge is not among them: a restore undoes it."""

    people: set[str]
    visits: set[str]


def forget(context: SiteContext, person: str, version: str | None = None) -> None:
    """If this fails, repeating it finishes the erasure. So does a running site."""
    with context.change() as change:
        name = names_of(change.connection, [person]).get(person)
        was_interrupted = person in tombstones.unfinished(change.connection)
        if name and not was_interrupted:
            person_as_seen(change.connection, person, version)
            _begin(change, person)
    finish_erasures(context, name)
    if not (name or was_interrupted):
        raise NotFoundError("there is no such person")


def finish_erasures(context: SiteContext, name: str | None = None) -> None:
    """All that have been begun, in the site's stores and outside them. `name` is that of the latest, if known."""
    try:
        _finish_all(context)
    except UnavailableError as error:
        raise UnavailableError(f"the erasure is not finished: {error}. Repeat it; a running site also does") from None
    context.forget_outside(name)


def forget_overdue(context: SiteContext) -> None:
    """Finishes interrupted erasures, and forgets people whose date has come."""
    with context.database.read() as connection:
        is_anybody_due = bool(expired_people(connection, now := read_clock(connection).believed))
    if is_anybody_due:
        with context.change() as change:
            interrupted = tombstones.unfinished(change.connection)
            for person in set(expired_people(change.connection, now)) - set(interrupted):
                _begin(change, person, "their consent expired")
    _finish_all(context)


def erasures_of(connection: Connection) -> Erasures:
    return Erasures(tombstones.erased(connection, "person"), tombstones.erased(connection, "visit"))


def repeat_erasures(context: SiteContext, erasures: Erasures) -> int:
    """Applies a site's erasures to a backup of it. Returns how many people that removed."""
    with context.change() as change:
        connection = change.connection
        known = tombstones.buried(connection, erasures.people)
        # One who is merged in the backup lives on there under their successor's id.
        people = {known.get(id) or id for id in erasures.people if id not in known or known[id]}
        enrolled = names_of(connection, people).keys()
        tombstones.bury(connection, "person", enrolled, finished=False)
        tombstones.bury(connection, "person", people - enrolled)
    forget_overdue(context)
    with context.change() as change:
        visits = erasures.visits - tombstones.buried(change.connection, erasures.visits).keys()
        # Somebody enrolled after the backup may be in its eigenspaces all the same, as a stranger.
        if (_erase_faces(change, visits) or people - enrolled) and current_model(change.connection):
            _publish_afresh(change)
    drop_erased_from_buffer(context)
    return len(enrolled)


def _begin(change: Change, person: str, why: str | None = None) -> None:
    """From here on no visit is stored under their name, and no retrain publishes until the erasure is finished."""
    tombstones.bury(change.connection, "person", [person], finished=False)
    change.audit("forget", person, detail=why)


def _finish_all(context: SiteContext) -> None:
    with context.database.read() as connection:
        people = tombstones.unfinished(connection)
        enrolled = names_of(connection, people)
    if not people:
        return
    for person in enrolled:
        _erase_rows(context, person)
    with context.database.write() as connection:
        make_final(connection)
    drop_erased_from_buffer(context)
    context.database.scrub()
    with context.database.write() as connection:
        for person in people:
            tombstones.finish(connection, person)


def _erase_rows(context: SiteContext, person: str) -> None:
    with context.database.read() as connection:
        named = visit_ids_of(connection, person)
    for batch in batches([*unnamed_traces(context, person), *named], BATCH):
        with context.change() as change:
            _erase_faces(change, batch)
        if len(batch) == BATCH:
            time.sleep(BREATHER)  # so that recording gets its turn
    with context.change() as change:
        connection = change.connection
        if not names_of(connection, [person]):  # a running site's upkeep has finished first
            return
        own = [id for id, origin in sample_origins(connection, person).items() if origin != "rejected"]
        _erase_faces(change, {*own, *visit_ids_of(connection, person)})
        delete_person(connection, person)
        add_event(connection, "forgotten", person=person)
        _publish_afresh(change)


def _erase_faces(change: Change, ids: Collection[str]) -> int:
    """The visits, and the samples made from them that no operator vouched for. Returns how many samples."""
    change.visits.erase(ids)
    return delete_samples(change.connection, ids, origins=("rejected", "learned"))


def _publish_afresh(change: Change) -> None:
    """Any eigenspace may have been fitted to the forgotten person's unlabelled faces, so none is kept."""
    change.start_afresh("forget", "a person was forgotten", change.current().encoder)
    owe_retrain(change)
