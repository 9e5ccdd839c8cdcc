"""Removing a person's samples, and moving them to somebody else. The visits that they came from follow."""

from collections.abc import Sequence

from msgspec.structs import replace

from eigenwatch.actions.buffer_upkeep import drop_unnamed_from_buffer
from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.corrections import recipient, rule
from eigenwatch.actions.rejudging import judgements_of
from eigenwatch.actions.stored_faces import faces_of
from eigenwatch.actions.undoable import Undoable, counted
from eigenwatch.actions.versions import person_as_seen
from eigenwatch.common.errors import InputError, NotFoundError
from eigenwatch.storage.database import Connection
from eigenwatch.storage.people import get_person, note_former_visits
from eigenwatch.storage.samples import SampleRow, delete_samples, insert_sample_rows, sample_origins, sample_rows
from eigenwatch.storage.visits import named_by_models, visit_ids_of, visits_by_id


def remove_sample(context: SiteContext, person: str, id: str, version: str | None = None) -> None:
    """The visit that it came from loses the name, until a model gives it again."""
    with context.change() as change:
        connection = change.connection
        owner, [sample] = person_as_seen(connection, person, version), _samples(connection, person, [id])
        undoable = Undoable(change, faces=[id])
        delete_samples(connection, [id], person=person)
        _tidy_after_last_photo(connection, undoable, person)
        named = [visit.id for visit in visits_by_id(connection, [id]) if visit.person == person]
        change.visits.unname(named, "an operator removed the sample that was made from it")
        change.audit("remove sample", f"{id} of {person}")
        change.rebuild("correct", "a sample was removed")
        if context.settings.keep.unknown_people or sample.origin != "rejected":  # Undo must keep no unknown face
            undoable.save(f"Removed a sample of {owner.name}")
    if sample.origin == "learned":
        context.buffer.remove([id])  # or the next retrain would learn it again
    drop_unnamed_from_buffer(context)


def move_samples(
    context: SiteContext,
    person: str,
    ids: Sequence[str],
    *,
    to: str | None = None,
    name: str | None = None,
    only_new: bool = False,
    version: str | None = None,
) -> str:
    """Gives them to the person with the id `to`, or with this name, who is enrolled if new. Returns that id.

    Their visits go with them, and so do the person's other visits that the model then finds to be the recipient's.
    """
    with context.database.read() as connection:
        others = [id for id in named_by_models(connection, person) if id not in ids]
    faces = faces_of(context, others)
    with context.change() as change:
        connection = change.connection
        owner, moved = person_as_seen(connection, person, version), _samples(connection, person, ids)
        taker, is_new = recipient(connection, to, name, only_new)
        if taker.id == person:
            raise InputError(f"these samples are {owner.name}'s already")
        if any(sample.origin == "rejected" for sample in moved):
            raise InputError("a face that was marked as not this person cannot be moved; name its visit instead")
        undoable = Undoable(change, faces=ids)
        for each in (person, taker.id):
            delete_samples(connection, ids, person=each)
        insert_sample_rows(connection, [_vouched(sample, taker.id) for sample in moved])
        for visit in visits_by_id(connection, ids):
            rule(change, visit, taker.id)
        _tidy_after_last_photo(connection, undoable, person)
        change.audit("move samples", *ids, detail=f"from {person} to {taker.id}")
        change.rebuild("correct", "samples were moved to another person")
        following = {id: each for id, each in judgements_of(change, faces).items() if each.person == taker.id}
        undoable.cover(following)
        for id, judgement in following.items():
            change.visits.revise(id, judgement, "rejudged")
        summary = f"Moved {counted(len(moved), 'sample')} from {owner.name} to {taker.name}"
        undoable.save(summary, recipient=taker.id, is_new=is_new)
    return taker.id


def _samples(connection: Connection, person: str, ids: Sequence[str]) -> list[SampleRow]:
    found = [sample for sample in sample_rows(connection, set(ids)) if sample.person == person]
    if not found or len(found) < len(set(ids)):
        raise NotFoundError("there is no such sample")
    return found


def _vouched(sample: SampleRow, person: str) -> SampleRow:
    return replace(
        sample, person=person, active=True, origin="enrolled" if sample.origin == "enrolled" else "confirmed"
    )


def _tidy_after_last_photo(connection: Connection, undoable: Undoable, person: str) -> None:
    """With a person's last photo go their learned samples, which nothing vouches for any more."""
    if not get_person(connection, person).photos:
        undoable.cover(id for id, origin in sample_origins(connection, person).items() if origin == "learned")
        delete_samples(connection, person=person, origins=["learned"])
        # Their visits are about to lose the name, and forgetting will have no face to search by.
        note_former_visits(connection, person, visit_ids_of(connection, person))
