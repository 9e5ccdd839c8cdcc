"""Listing recent changes, and undoing one whole."""

import contextlib
import time
from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from eigenwatch.actions.audit import ID
from eigenwatch.actions.buffer_upkeep import drop_unnamed_from_buffer
from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.rejudging import judgements_of
from eigenwatch.actions.stored_faces import faces_of
from eigenwatch.actions.undoable import Merger, Reversal, sample_marks
from eigenwatch.actions.visit_writer import UNENROLLED, VisitWriter
from eigenwatch.common.codec import Picture, unpack
from eigenwatch.common.errors import InputError, NotFoundError, StaleError
from eigenwatch.messages import Crop
from eigenwatch.storage import changes, people, tombstones
from eigenwatch.storage.access import account_names
from eigenwatch.storage.changes import DismissedVisit, StoredChange
from eigenwatch.storage.database import Connection
from eigenwatch.storage.deliveries import Arrival, announce
from eigenwatch.storage.samples import delete_samples, insert_sample_rows, sample_origins, sample_rows
from eigenwatch.storage.visit_rows import load_rows, repoint, save_crop
from eigenwatch.storage.visits import Naming, named_by_models, namings, visit_crop, visit_ids_of


@dataclass(frozen=True)
class RecentChange:
    id: int
    at: float
    who: str
    summary: str
    undone: bool


def recent_changes(context: SiteContext, limit: int, before: int | None = None) -> list[RecentChange]:
    """Newest first."""
    with context.database.read() as connection:
        found, names = changes.list_changes(connection, limit, before), account_names(connection)

    def who(actor: str) -> str:
        return ID.sub(lambda id: names.get(id[0], id[0]), actor.removeprefix("user "))

    return [RecentChange(each.id, each.at, who(each.actor), each.summary, each.undone) for each in found]


def change_picture(context: SiteContext, id: int) -> bytes:
    """One of the faces that it was about."""
    with context.database.read() as connection:
        faces, packed = changes.get_change(connection, id).faces[:1], changes.reversal_of(connection, id)
        for face in faces:
            with contextlib.suppress(NotFoundError):
                return visit_crop(connection, face)[0]
        samples = sample_rows(connection, faces) + (unpack(packed, Reversal).samples if packed else [])
        dismissed = [each.face.jpeg for each in changes.dismissed_by(connection, id) if each.face]
    if not (pictures := dismissed + [each.crop for each in samples]):
        raise NotFoundError("this change has no picture")
    return pictures[0]


def undo(context: SiteContext, id: int | None = None) -> str:
    """By default the latest change that still stands. Returns its summary."""
    with context.database.read() as connection:
        entry, reversal = _load(connection, _latest(connection) if id is None else id)
        named_since = named_by_models(connection, reversal.recipient, reversal.model) if reversal.recipient else []
    faces = faces_of(context, [visit for visit in named_since if visit not in entry.faces])
    with context.change() as change:
        connection = change.connection
        _refuse_if_moved_on(change, *_load(connection, entry.id))
        visits = VisitWriter(connection, context.settings.keep.unknown_people, cause="operator")
        _restore_people_and_samples(connection, entry, reversal)
        if reversal.merger and reversal.recipient:
            _unmerge(connection, reversal.merger, reversal.recipient)
        _restore_judgements(connection, visits, reversal)
        for each in (dismissed := changes.dismissed_by(connection, entry.id)):
            _bring_back(connection, visits, each)
        if entry.faces or reversal.merger:
            change.rebuild("correct", "an operator undid a change")
            for visit, judgement in judgements_of(change, faces).items():
                visits.revise(visit, judgement, "rejudged")
        if reversal.is_recipient_new and reversal.recipient:
            _unenrol(connection, visits, reversal.recipient)
        changes.mark_undone(connection, entry.id)
        change.audit("undo", *entry.faces or entry.people, detail=f"change {entry.id}")
    context.buffer.put([(each.face.buffered, each.face.jpeg) for each in dismissed if each.face and each.face.buffered])
    drop_unnamed_from_buffer(context)
    return entry.summary


def _latest(connection: Connection) -> int:
    for each in changes.list_changes(connection):
        if not each.undone:
            return each.id
    raise InputError("there is nothing to undo")


def _load(connection: Connection, id: int) -> tuple[StoredChange, Reversal]:
    entry = changes.get_change(connection, id)
    if (packed := changes.reversal_of(connection, id)) is None:
        raise StaleError("that change has been undone already")
    return entry, unpack(packed, Reversal)


def _refuse_if_moved_on(change: Change, entry: StoredChange, reversal: Reversal) -> None:
    connection = change.connection
    if tombstones.unfinished(connection):
        reason = "somebody is being forgotten; try again when that is finished"
    elif reversal.samples and change.current().encoder != reversal.encoder:
        reason = "the site's weights have changed since"
    else:
        reason = _why_not_people(connection, entry, reversal) or _why_not_faces(connection, entry, reversal)
    if reason:
        raise StaleError(f"that change cannot be undone: {reason}")


def _why_not_people(connection: Connection, entry: StoredChange, reversal: Reversal) -> str:
    now = people.person_rows(connection, entry.people)
    if set(entry.people) - now.keys() - {reversal.merger and reversal.merger.person}:
        return "somebody in it has since been merged, or is no longer enrolled"
    for row in reversal.people:
        if now.get(row.id) != reversal.people_after.get(row.id):
            return f"the name or consent of {now[row.id].name} has changed again; undo that first"
        if people.id_of(connection, row.name) not in (None, row.id):
            return f"somebody else is now named {row.name}"
        if row.expires is not None and row.expires <= time.time():
            return f"the consent that {row.name} had has expired since"
    return ""


def _why_not_faces(connection: Connection, entry: StoredChange, reversal: Reversal) -> str:
    ids = _present_ids(connection, reversal.visits_after)
    if None in ids.values():
        return "one of its visits has been erased since; undo that first"
    now = namings(connection, filter(None, ids.values()))
    is_ruled_again = any(
        _ruling(now[present]) != _ruling(reversal.visits_after[id]) for id, present in ids.items() if present in now
    )
    if is_ruled_again or sample_marks(connection, entry.faces) != reversal.samples_after:
        return "one of its faces has had another answer since; undo that first"
    return ""


def _ruling(naming: Naming) -> Naming | None:
    return naming if naming.authority == "operator" else None


def _present_ids(connection: Connection, visits: Iterable[str]) -> dict[str, str | None]:
    """For each visit its own id, that of the visit which it has joined, or None if it was erased."""
    ids: dict[str, str | None] = {id: id for id in visits}
    while gone := tombstones.buried(connection, filter(None, ids.values())):
        ids = {id: present and gone.get(present, present) for id, present in ids.items()}
    return ids


def _restore_people_and_samples(connection: Connection, entry: StoredChange, reversal: Reversal) -> None:
    for row in reversal.people:
        people.save_person_row(connection, row)
    if reversal.recipient:  # what they have learned since may rest on the slip; a retrain finds the rest again
        delete_samples(connection, person=reversal.recipient, origins=["learned"], since=entry.at)
    delete_samples(connection, entry.faces)
    insert_sample_rows(connection, reversal.samples)


def _unmerge(connection: Connection, merger: Merger, into: str) -> None:
    tombstones.unbury(connection, [merger.person])
    confirmed = {id for id, origin in sample_origins(connection, into).items() if origin == "confirmed"}
    repoint(connection, set(merger.visits) - confirmed, into, merger.person)
    people.note_former_visits(connection, merger.person, namings(connection, merger.former_visits))


def _restore_judgements(connection: Connection, visits: VisitWriter, reversal: Reversal) -> None:
    """Of the visits that have not expired meanwhile."""
    for id, present in _present_ids(connection, reversal.judgements).items():
        for row in load_rows(connection, [present or id]).values():
            visits.put_back(replace(row, **reversal.judgements[id]))


def _bring_back(connection: Connection, visits: VisitWriter, dismissed: DismissedVisit) -> None:
    if row := visits.put_back(dismissed.row):
        if face := dismissed.face:
            save_crop(connection, row, Crop(0, row.box, face.traits, Picture(face.jpeg)))
        for person in dismissed.announced:  # or the camera's next word on an open visit would be news
            announce(connection, Arrival(row.id, person, row.camera, row.start))


def _unenrol(connection: Connection, visits: VisitWriter, person: str) -> None:
    """Somebody whom the change enrolled goes with it, unless they have been given other photos since."""
    if not people.get_person(connection, person).photos:
        tombstones.bury(connection, "person", [person], successor=tombstones.NOBODY)
        visits.unname(visit_ids_of(connection, person), UNENROLLED)
        people.delete_person(connection, person)
