"""Erasing a person from every store. Each step can be repeated, so an interrupted erasure is finished later."""

import itertools
import time
from collections.abc import Iterator, Sequence

from sqlalchemy import select

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.current_model import require_model
from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import UnavailableError
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample
from eigenwatch.storage import tombstones
from eigenwatch.storage.database import batches
from eigenwatch.storage.outbox import add_event
from eigenwatch.storage.people import get_person, names_of
from eigenwatch.storage.samples import active_samples
from eigenwatch.storage.tables import crops, outbox, people, samples, visits
from eigenwatch.storage.tables import tombstones as tombstone_table
from eigenwatch.storage.visits import visit_crop, visits_by_id
from eigenwatch.vision.features import embed

RESEMBLANCE = 0.8  # of the naming threshold: erasing a stranger's face costs less than keeping theirs


def forget(context: SiteContext, person: str) -> None:
    with context.change() as change:
        get_person(change.connection, person)
        tombstones.bury(change.connection, "person", [person], finished=False)
        change.audit("forget", person)
    try:
        _erase(context, person)
    except UnavailableError as error:
        raise UnavailableError(f"the erasure is not finished: {error}. Repeat it; a running site also does") from None


def forget_overdue(context: SiteContext) -> None:
    """Finishes interrupted erasures, and forgets people whose date has come."""
    with context.database.read() as connection:
        interrupted = tombstones.unfinished(connection)
        expired = connection.scalars(select(people.c.id).where(people.c.expires <= time.time())).all()
    for person in interrupted:
        _erase(context, person)
    for person in set(expired) - set(interrupted):
        forget(context, person)


def drop_buried_from_buffer(context: SiteContext) -> None:
    """Catches faces that were on their way to the buffer when their person or visit was erased."""
    slots = context.buffer.slots()
    with context.database.read() as connection:
        found = tombstones.buried(connection, {slot.id for slot in slots} | {slot.group for slot in slots})
    gone = {id for id, successor in found.items() if successor is None}
    context.buffer.remove(slot.id for slot in slots if slot.id in gone or slot.group in gone)


def _erase(context: SiteContext, person: str) -> None:
    with context.database.read() as connection:
        is_enrolled = bool(names_of(connection, [person]))
    if is_enrolled:
        _erase_rows(context, person, _their_faces(context, person))
    drop_buried_from_buffer(context)
    context.database.scrub()
    with context.database.write() as connection:
        tombstones.finish(connection, person)


def _erase_rows(context: SiteContext, person: str, faces: set[str]) -> None:
    with context.change() as change:
        execute = change.connection.execute
        faces |= set(execute(select(visits.c.id).where(visits.c.person == person)).scalars())
        faces |= set(
            execute(select(samples.c.id).where(samples.c.person == person, samples.c.origin != "rejected")).scalars()
        )
        change.visits.erase(faces)
        for batch in batches(faces):
            execute(samples.delete().where(samples.c.id.in_(batch), samples.c.origin.in_(("rejected", "learned"))))
        execute(people.delete().where(people.c.id == person))
        execute(visits.update().where(visits.c.nearest == person).values(nearest=None))
        execute(outbox.update().where(outbox.c.person == person).values(person=None))
        execute(tombstone_table.update().where(tombstone_table.c.successor == person).values(successor=None))
        add_event(change.connection, "forgotten", person=person)
        # Any eigenspace may have been fitted to their unlabelled faces, so none is kept.
        change.start_afresh("forget", "a person was forgotten", change.current().encoder)


def _their_faces(context: SiteContext, person: str) -> set[str]:
    """Ids of the faces that look like them, unless they are stored under somebody else's name."""
    with context.database.read() as connection:
        known = active_samples(connection)
        model = require_model(connection, context.settings.false_name_rate).model
    theirs = [sample.embedding for sample in known if sample.person == person and sample.origin != "rejected"]
    found: set[str] = set()
    candidates = _unlabelled(context, known, model.encoder)
    while chunk := list(itertools.islice(candidates, 2000)):
        best = [embeddings[0] for _, embeddings in chunk]
        alike = [model.same_person(embedding, best) for embedding in theirs]
        for index, ((id, _), match) in enumerate(
            zip(chunk, model.judge_all([embeddings for _, embeddings in chunk]), strict=True)
        ):
            is_close = match.nearest == person and match.score >= RESEMBLANCE * match.threshold
            if is_close or (not match.named and any(each[index] for each in alike)):
                found.add(id)
    with context.database.read() as connection:
        return found - {visit.id for visit in visits_by_id(connection, found) if visit.person not in (None, person)}


def _unlabelled(
    context: SiteContext, known: Sequence[Sample], encoder: str
) -> Iterator[tuple[str, Sequence[Embedding]]]:
    buffered = set()
    for entry in context.buffer.entries():
        if entry.encoder == encoder:
            buffered.add(entry.id)
            yield entry.id, entry.embeddings
    yield from ((sample.id, [sample.embedding]) for sample in known if sample.origin == "rejected")
    with context.database.read() as connection:
        unnamed = select(visits.c.id, visits.c.camera).join(crops).where(crops.c.named.is_(False))
        for id, camera in connection.execute(unnamed).all():
            if id not in buffered:
                jpeg, traits = visit_crop(connection, id)
                yield id, [embed(context.stack().encoder, Picture(jpeg), traits, camera)]
