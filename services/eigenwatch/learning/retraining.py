"""One retrain: a candidate model from the samples and the buffered sightings, and the gate's verdict on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from eigenwatch.learning.cohort import Cohort, even_sample
from eigenwatch.learning.conditions import EmbeddingColumns
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.evidence import Rulings, Sample, UnlabelledVisit, told, usable, vouched
from eigenwatch.learning.fitting import fit_eigenspace
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.gate import Evidence, is_loose, try_out, without_strangers
from eigenwatch.learning.guards import Guards
from eigenwatch.learning.model import Model, build_model
from eigenwatch.learning.priors import Prior, prior_of
from eigenwatch.learning.pseudo_labels import SelfTrainingResult, learn
from eigenwatch.learning.self_training import UNLABELLED

CROWD, MANY_NAMES = 30, 100  # different people, and named faces
LIKELY = 0.5  # a face this near the threshold does not count as one more person


@dataclass(frozen=True)
class CandidateModel:
    model: Model
    learned: list[Sample]
    """Every learned sample of `model`, with the earlier ones that survived being judged again."""
    accepted: bool
    reason: str
    """Why the gate accepted or refused it, for the operator. It holds no name or id."""
    record: dict[str, Any]
    """How it was trained, as JSON, without names or vectors."""


def retrain(
    current: Model, samples: Sequence[Sample], sightings: Sequence[UnlabelledVisit], false_name_rate: float
) -> CandidateModel:
    """The same inputs give the same candidate."""
    people, samples = usable(samples)
    share = _named_share(current, sightings)
    record = {"people": len(people), "sightings": len(sightings), "named_before": share, "named_after": share}
    if not people or not (sightings or _learned(samples)):
        reason = "there are no visits to learn from" if people else "nobody is enrolled"
        return CandidateModel(current, [], False, reason, record)

    attempt = _best_attempt(current, people, samples, _with_earlier(sightings, samples), false_name_rate)
    learned = attempt.result.samples
    eigenspace = attempt.space.arrays() if attempt.refitted else current.eigenspace
    model = build_model(current.encoder, told(samples) + learned, false_name_rate, eigenspace)
    outcome = {
        "named_after": _named_share(model, sightings),
        "eigenspace": "refitted" if attempt.refitted else "kept",
        "people_per_domain": sorted(round(float(count)) for count in attempt.space.people),
        "whitened_components": len(attempt.space.axes),
        "learned": len(learned),
        "dropped": len(_learned(samples) - _learned(learned)),
        "rounds": attempt.result.rounds,
        "stopped": attempt.result.stopped,
        "turned_away": attempt.result.turned_away,
        "gate": asdict(attempt.evidence),
    }
    return CandidateModel(model, learned, *attempt.evidence.verdict(), record | outcome)


@dataclass(frozen=True)
class _Attempt:
    space: Eigenspace
    refitted: bool
    result: SelfTrainingResult
    evidence: Evidence

    def merit(self) -> tuple[bool, int]:
        return self.evidence.verdict()[0], self.evidence.names_gained - self.evidence.names_lost


def _best_attempt(
    current: Model, people: Sequence[str], samples: Sequence[Sample], sightings: Sequence[UnlabelledVisit], rate: float
) -> _Attempt:
    """Self-training in a refitted eigenspace. If that fails, or rests on little, in the current one too."""
    dimensions = len(samples[0].embedding.vector)
    old, prior = current.space(dimensions), prior_of(current.encoder, dimensions)
    gallery = Gallery.build(old, SampleColumns.of(old, samples, people), rate)
    cohort = _cohort(old, gallery, prior, samples, sightings)
    before = try_out(old, people, samples, sightings, rate)

    def attempt(space: Eigenspace, loose: bool) -> _Attempt:
        result = learn(space, people, samples, sightings, rate)
        after = try_out(space, people, told(samples) + result.samples, sightings, rate)
        lost, fair = np.flatnonzero(before.named & ~after.named), before
        if after.named.sum() < before.named.sum():
            photos = Gallery.build(old, SampleColumns.of(old, told(samples), people), rate)
            fair = without_strangers(before, lost, Guards(old, photos, people, Rulings(samples), sightings))
        changed = _learned(samples) != _learned(result.samples)
        return _Attempt(space, space is not old, result, Evidence.of(fair, after, loose, changed))

    new = fit_eigenspace(cohort, prior)
    if _knows_less(new, old):
        return attempt(old, loose=False)
    refitted = attempt(new, is_loose(old, gallery, cohort))
    well_tried = cohort.weights().sum() >= CROWD and before.named.sum() + refitted.evidence.names_gained >= MANY_NAMES
    if refitted.evidence.verdict()[0] and (well_tried or refitted.evidence.current_is_loose):
        return refitted
    return max(attempt(old, loose=False), refitted, key=_Attempt.merit)


def _with_earlier(sightings: Sequence[UnlabelledVisit], samples: Sequence[Sample]) -> list[UnlabelledVisit]:
    """Adds the samples whose visits have left the buffer, to be judged again and to serve as evidence."""
    buffered = {sighting.id for sighting in sightings}
    earlier = {
        sample.id: UnlabelledVisit(sample.id, (sample.embedding,), moving=sample.origin == "learned")
        for sample in samples
        if sample.origin != "enrolled" and sample.id not in buffered
    }
    return [*sightings, *earlier.values()]


def _cohort(
    space: Eigenspace, gallery: Gallery, prior: Prior, samples: Sequence[Sample], sightings: Sequence[UnlabelledVisit]
) -> Cohort:
    embeddings = [sample.embedding for sample in vouched(samples)] + [
        each.embeddings[0] for each in sightings if each.moving
    ]
    seen = EmbeddingColumns.of([embeddings[row] for row in even_sample(embeddings)])
    verdicts = gallery.judge(space.project(seen))
    return Cohort.of(seen, np.where(verdicts.score > verdicts.threshold - LIKELY, verdicts.nearest, UNLABELLED), prior)


def _knows_less(new: Eigenspace, old: Eigenspace) -> bool:
    """After a quiet spell the buffer is a poor witness, unless it shows a domain that was not known."""
    known = dict(zip(old.domains, old.people, strict=True))
    news = max((count - known.get(name, 0) for name, count in zip(new.domains, new.people, strict=True)), default=0)
    return bool(new.people.sum() < 0.7 * old.people.sum() and news < 10)


def _learned(samples: Sequence[Sample]) -> set[tuple[str, str]]:
    return {(sample.id, sample.person) for sample in samples if sample.origin == "learned"}


def _named_share(model: Model, sightings: Sequence[UnlabelledVisit]) -> float:
    return sum(match.named for match in model.judge_all([each.embeddings for each in sightings])) / max(
        1, len(sightings)
    )
