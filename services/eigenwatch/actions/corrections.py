"""An operator's verdicts on visits. They take effect with the model published here, and only Undo reverses them.

`versions` says, by id, which version of a visit the operator saw.
"""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from eigenwatch.actions.buffer_upkeep import drop_unnamed_from_buffer
from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.actions.stored_faces import encoded_pictures
from eigenwatch.actions.undoable import Undoable, counted
from eigenwatch.actions.versions import check_version, visit_version
from eigenwatch.common.errors import InputError, StaleError
from eigenwatch.common.names import clean_name
from eigenwatch.learning.evidence import Sample
from eigenwatch.messages import Judgement
from eigenwatch.storage.database import Connection
from eigenwatch.storage.people import Person, ensure_person, get_person, id_of
from eigenwatch.storage.samples import delete_samples, save_sample
from eigenwatch.storage.visits import StoredVisit, get_visit


def confirm(
    context: SiteContext,
    ids: Sequence[str],
    *,
    person: str | None = None,
    name: str | None = None,
    only_new: bool = False,
    versions: Mapping[str, str] | None = None,
) -> str:
    """Says that these visits are the person with this id, or with this name, who is enrolled if new."""
    faces = encoded_pictures(context, ids)
    with context.change() as change:
        connection = change.connection
        named, is_new = recipient(connection, person, name, only_new)
        visits = _as_seen(connection, ids, versions, named.id)
        if not faces and not named.photos:
            raise InputError("the face is too poor, or no longer kept, to enrol somebody from")
        undoable = Undoable(change, faces=ids)
        for visit in visits:
            delete_samples(connection, [visit.id], origins=("enrolled", "confirmed", "learned"))
            if visit.id in faces:
                embedding, crop = faces[visit.id]
                save_sample(connection, Sample(visit.id, named.id, embedding, "confirmed"), crop)
                if visit.person and visit.person != named.id:
                    save_sample(connection, Sample(visit.id, visit.person, embedding, "rejected"), crop)
            rule(change, visit, named.id)
        change.audit("confirm", *ids, detail=f"as {named.id}")
        _publish(context, change, "an operator named a visit")
        undoable.save(f"Named {counted(len(visits), 'visit')} as {named.name}", recipient=named.id, is_new=is_new)
    drop_unnamed_from_buffer(context)
    return named.id


def reject(
    context: SiteContext, ids: Sequence[str], person: str | None = None, versions: Mapping[str, str] | None = None
) -> None:
    """Says "not this person": by default whoever each visit was named as, or was closest to."""
    faces, refused = encoded_pictures(context, ids), {}
    with context.change() as change:
        visits, undoable = _as_seen(change.connection, ids, versions, person), Undoable(change, faces=ids)
        for visit in visits:
            if not (wrong := person or visit.person or visit.nearest):
                raise InputError("this visit was not taken for anybody")
            refused[wrong] = get_person(change.connection, wrong).name
            delete_samples(change.connection, [visit.id], person=wrong)
            if visit.id in faces:
                embedding, crop = faces[visit.id]
                save_sample(change.connection, Sample(visit.id, wrong, embedding, "rejected"), crop)
            if visit.person in (None, wrong):
                rule(change, visit, None)
            change.audit("reject", visit.id, detail=f"not {wrong}")
        _publish(context, change, "an operator corrected a visit")
        undoable.save(f"Marked {counted(len(visits), 'visit')} as not {' or '.join(refused.values())}", about=refused)
    drop_unnamed_from_buffer(context)


def dismiss(context: SiteContext, ids: Sequence[str], versions: Mapping[str, str] | None = None) -> None:
    """Says "not a face": the visits are erased, with anything learned from them."""
    buffered = list(context.buffer.find(ids))
    with context.change() as change:
        visits, undoable = _as_seen(change.connection, ids, versions), Undoable(change, faces=ids)
        undoable.set_visits_aside(buffered)
        change.visits.erase(ids)
        change.audit("dismiss", *ids)
        if delete_samples(change.connection, ids):
            change.rebuild("correct", "an operator dismissed a visit")
        undoable.save(f"Erased {counted(len(visits), 'visit')} as not a face")
    context.buffer.remove(ids)


def recipient(connection: Connection, id: str | None, name: str | None, only_new: bool) -> tuple[Person, bool]:
    """The person with this id or else this name, and whether they had to be enrolled."""
    if id := id or (None if only_new else id_of(connection, name or "")):
        return get_person(connection, id), False
    if id_of(connection, name or ""):
        raise StaleError(f"somebody named {clean_name(name or '')} is enrolled by now, so nothing was saved")
    return get_person(connection, ensure_person(connection, name or "")), True


def rule(change: Change, visit: StoredVisit, person: str | None) -> None:
    """Records the operator's word: that it is this person, or not who it was taken for."""
    reason = "confirmed by an operator" if person else "an operator said that it is somebody else"
    unknown = Judgement(
        verdict="unknown", score=visit.score, threshold=visit.threshold, reason=reason, model=visit.model
    )
    judgement = replace(unknown, verdict="named", person=person, nearest=person) if person else unknown
    change.visits.revise(visit.id, judgement, "operator")


def _as_seen(
    connection: Connection, ids: Sequence[str], versions: Mapping[str, str] | None, about: str | None = None
) -> list[StoredVisit]:
    """An answer about a person still holds if the model has meanwhile given the visit that very name."""
    visits = [get_visit(connection, id) for id in dict.fromkeys(ids)]
    for visit in visits:
        if not (about and visit.person == about and visit.authority != "operator"):
            check_version((versions or {}).get(visit.id), visit_version(visit), "a visit")
    return visits


def _publish(context: SiteContext, change: Change, reason: str) -> None:
    change.check_encoder(context.stack().encoder.fingerprint)
    change.rebuild("correct", reason)
