"""One retrain. It changes nothing until its single transaction at the end."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from eigenwatch.actions.context import Change, SiteContext, sample_counts
from eigenwatch.actions.current_model import require_model
from eigenwatch.actions.rollback import ROLLED_BACK_AT
from eigenwatch.actions.schedule import note_retrained, retrain_requests
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.learning.evidence import Sample
from eigenwatch.learning.retraining import CandidateModel, retrain
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.storage.models import current_version, get_model, save_refusal
from eigenwatch.storage.people import names_of
from eigenwatch.storage.samples import (
    Pictured,
    activate_learned,
    active_samples,
    delete_samples,
    save_samples,
)
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.tombstones import buried, unfinished

ATTEMPTS = 3


@dataclass(frozen=True)
class Learned:
    person: str
    """Their name."""
    visit: str | None
    file: str | None


@dataclass(frozen=True)
class Retrained:
    published: bool
    model: int
    """The version now in use."""
    reason: str
    learned: list[Learned] = field(default_factory=list)
    """The samples that this retrain added."""
    record: dict[str, Any] = field(default_factory=dict)


def run_retrain(
    context: SiteContext, photos: Sequence[tuple[BufferEntry, bytes]] = (), *, scheduled: bool = False
) -> Retrained:
    """`photos` are unlabelled faces to use beside the buffer.

    A `scheduled` retrain is one that no operator asked for. It leaves out the visits from before a rollback.
    """
    for _ in range(ATTEMPTS):
        if outcome := _attempt(context, photos, scheduled):
            return outcome
    raise EigenwatchError("the site kept changing during the retrain; try again")


def _attempt(context: SiteContext, photos: Sequence[tuple[BufferEntry, bytes]], scheduled: bool) -> Retrained | None:
    began, settings = time.time(), context.settings
    with context.database.read() as connection:
        version, requests = current_version(connection), retrain_requests(connection)
        current = require_model(connection, settings.false_name_rate)
        samples = active_samples(connection)
        since = get_state(connection, ROLLED_BACK_AT, 0) if scheduled else 0
    since = max(since, began - settings.keep.unknown_hours * 3600)
    entries = {entry.id: entry for entry in context.buffer.entries() if entry.stored > since}
    entries |= {entry.id: entry for entry, _ in photos}
    with context.database.read() as connection:
        gone = buried(connection, entries)
    entries = {id: entry for id, entry in entries.items() if entry.encoder == current.model.encoder and id not in gone}
    if not entries:
        with context.database.write() as connection:
            note_retrained(connection, version, began, requests)
        return Retrained(False, version, "there are no unlabelled faces to learn from yet")
    candidate = retrain(
        current.model, samples, [entry.as_unlabelled() for entry in entries.values()], settings.false_name_rate
    )
    new = _with_crops(context, candidate, samples, {entry.id: crop for entry, crop in photos})
    with context.change() as change:
        connection = change.connection
        # Compare and set: any enrolment, correction, erasure or other retrain since has moved the version.
        if (
            current_version(connection) != version
            or unfinished(connection)
            or buried(connection, [s.id for s, _ in new])
        ):
            return None
        note_retrained(connection, version, began, requests)
        if not candidate.accepted:
            save_refusal(connection, version, candidate.reason, candidate.record)
            return Retrained(False, version, candidate.reason, record=candidate.record)
        if not scheduled:
            set_state(connection, ROLLED_BACK_AT, 0)
        return _publish(change, candidate, new, entries, get_model(connection, current.version).eigenspace)


def _with_crops(
    context: SiteContext, candidate: CandidateModel, samples: Sequence[Sample], crops: Mapping[str, bytes]
) -> list[tuple[Sample, bytes]]:
    """The newly learned samples. One whose visit has just left the buffer is not stored."""
    known = {(sample.person, sample.id) for sample in samples}
    new = [sample for sample in candidate.learned if candidate.accepted and (sample.person, sample.id) not in known]
    return [(sample, crop) for sample in new if (crop := crops.get(sample.id) or context.buffer.crop(sample.id))]


def _publish(
    change: Change,
    candidate: CandidateModel,
    new: list[tuple[Sample, bytes]],
    entries: Mapping[str, BufferEntry],
    parent: int,
) -> Retrained:
    connection = change.connection
    files = {sample.id: entries[sample.id].file if sample.id in entries else None for sample, _ in new}
    delete_samples(connection, files, origins=["learned"])
    save_samples(connection, [Pictured(sample, crop, files[sample.id]) for sample, crop in new])
    ids = [sample.id for sample in candidate.learned]
    activate_learned(connection, ids)
    record = candidate.record | sample_counts(active_samples(connection)) | {"added": len(new)}
    version = change.publish(candidate.model, "retrain", candidate.reason, record, ids, parent)
    names = names_of(connection, {sample.person for sample, _ in new})
    learned = [
        Learned(names[sample.person], None if files[sample.id] else sample.id, files[sample.id]) for sample, _ in new
    ]
    return Retrained(True, version, candidate.reason, learned, record)
