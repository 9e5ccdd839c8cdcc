"""An operator's verdicts on visits. They are permanent, and take effect with the model published here."""

from collections.abc import Sequence

from msgspec.structs import replace

from eigenwatch.actions.buffer_upkeep import drop_unnamed_from_buffer
from eigenwatch.actions.context import Change, SiteContext
from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample
from eigenwatch.messages import Judgement
from eigenwatch.storage.people import ensure_person, get_person
from eigenwatch.storage.samples import delete_samples, save_sample
from eigenwatch.storage.visits import StoredVisit, get_visit, visit_crop
from eigenwatch.vision.features import embed
from eigenwatch.vision.quality import flaw


def confirm(context: SiteContext, ids: Sequence[str], *, person: str | None = None, name: str | None = None) -> str:
    """Says that these visits are the person with this id, or with this name, who is enrolled if new."""
    faces = _faces(context, ids)
    with context.change() as change:
        connection = change.connection
        person = get_person(connection, person).id if person else ensure_person(connection, name or "")
        if not faces and not get_person(connection, person).photos:
            raise InputError("the face is too poor, or no longer kept, to enrol somebody from")
        for visit in [get_visit(connection, id) for id in ids]:
            delete_samples(connection, [visit.id], origins=("enrolled", "confirmed", "learned"))
            if visit.id in faces:
                embedding, crop = faces[visit.id]
                save_sample(connection, Sample(visit.id, person, embedding, "confirmed"), crop)
                if visit.person and visit.person != person:
                    save_sample(connection, Sample(visit.id, visit.person, embedding, "rejected"), crop)
            _revise(change, visit, person, "confirmed by an operator")
        change.audit("confirm", *ids, detail=f"as {person}")
        _publish(context, change, "an operator named a visit")
    drop_unnamed_from_buffer(context)
    return person


def reject(context: SiteContext, ids: Sequence[str], person: str | None = None) -> None:
    """Says "not this person": by default whoever each visit was named as, or was closest to."""
    faces = _faces(context, ids)
    with context.change() as change:
        for visit in [get_visit(change.connection, id) for id in ids]:
            if not (wrong := person or visit.person or visit.nearest):
                raise InputError("this visit was not taken for anybody")
            get_person(change.connection, wrong)
            delete_samples(change.connection, [visit.id], person=wrong)
            if visit.id in faces:
                embedding, crop = faces[visit.id]
                save_sample(change.connection, Sample(visit.id, wrong, embedding, "rejected"), crop)
            if visit.person in (None, wrong):
                _revise(change, visit, None, "an operator said that it is somebody else")
            change.audit("reject", visit.id, detail=f"not {wrong}")
        _publish(context, change, "an operator corrected a visit")
    drop_unnamed_from_buffer(context)


def dismiss(context: SiteContext, ids: Sequence[str]) -> None:
    """Says "not a face": the visits are erased, with anything learned from them."""
    with context.change() as change:
        change.visits.erase([get_visit(change.connection, id).id for id in ids])
        change.audit("dismiss", *ids)
        if delete_samples(change.connection, ids):
            change.rebuild("correct", "an operator dismissed a visit")
    context.buffer.remove(ids)


def _faces(context: SiteContext, ids: Sequence[str]) -> dict[str, tuple[Embedding, bytes]]:
    """Of the visits whose picture is still kept, and is good enough to learn from."""
    with context.database.read() as connection:
        visits = [get_visit(connection, id) for id in ids]
        crops = [(visit, *visit_crop(connection, visit.id)) for visit in visits if visit.has_picture]
    return {
        visit.id: (embed(context.stack().encoder, Picture(jpeg), traits, visit.camera), jpeg)
        for visit, jpeg, traits in crops
        if not flaw(traits)
    }


def _revise(change: Change, visit: StoredVisit, person: str | None, reason: str) -> None:
    unknown = Judgement(
        verdict="unknown", score=visit.score, threshold=visit.threshold, reason=reason, model=visit.model
    )
    judgement = replace(unknown, verdict="named", person=person, nearest=person) if person else unknown
    change.visits.revise(visit.id, judgement, "operator")


def _publish(context: SiteContext, change: Change, reason: str) -> None:
    change.check_encoder(context.stack().encoder.fingerprint)
    change.rebuild("correct", reason)
