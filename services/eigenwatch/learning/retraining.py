"""One retrain: a candidate model from the samples and the buffered sightings, and the gate's verdict on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eigenwatch.learning.evidence import Sample, Sighting
from eigenwatch.learning.model import Model, build_model


@dataclass(frozen=True)
class Candidate:
    model: Model
    learned: list[Sample]
    """Every learned sample of `model`, with the earlier ones that survived being judged again."""
    accepted: bool
    reason: str
    """Why the gate accepted or refused it, for the operator. It holds no name or id."""
    record: dict[str, Any]
    """How it was trained, as JSON, without names or vectors."""


def retrain(
    current: Model, samples: Sequence[Sample], sightings: Sequence[Sighting], false_name_rate: float
) -> Candidate:
    """The same inputs give the same candidate."""
    given = [sample for sample in samples if sample.origin != "learned"]
    taken = {sample.id for sample in samples}
    faces = [sighting.looks for sighting in sightings]
    before = current.judge_all(faces)
    learned = [sample for sample in samples if sample.origin == "learned"] + [
        Sample(sighting.id, match.person, sighting.looks[0], "learned")
        for sighting, match in zip(sightings, before, strict=True)
        if match.person and sighting.moving and sighting.id not in taken
    ]
    model = build_model(current.encoder, given + learned, false_name_rate, current.eigenspace)
    shares = [sum(match.named for match in each) / max(1, len(faces)) for each in (before, model.judge_all(faces))]
    record = {"sightings": len(faces), "learned": len(learned), "named_before": shares[0], "named_after": shares[1]}
    accepted = shares[1] >= shares[0]
    return Candidate(model, learned, accepted, f"it names {shares[1]:.0%} of visits, against {shares[0]:.0%}", record)
