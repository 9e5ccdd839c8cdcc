"""One retrain: a candidate model from the samples and the buffered visits, and the gate's verdict on it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from eigenwatch.learning.cohort import Cohort, even_sample
from eigenwatch.learning.conditions import EmbeddingColumns
from eigenwatch.learning.eigenspace import Eigenspace
from eigenwatch.learning.evidence import Sample, UnlabelledVisit, face_order, from_operator, usable, vouched
from eigenwatch.learning.fitting import FEWEST_TO_CENTRE, fit_eigenspace
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.gate import Evidence, is_loose, try_out
from eigenwatch.learning.model import Model, build_model
from eigenwatch.learning.priors import prior_of
from eigenwatch.learning.pseudo_labels import SelfTrainingResult, learn
from eigenwatch.learning.self_training import UNLABELLED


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
    current: Model, samples: Sequence[Sample], visits: Sequence[UnlabelledVisit], false_name_rate: float
) -> CandidateModel:
    """The same inputs give the same candidate."""
    people, samples = usable(samples)
    share = _named_share(current, visits)
    record = {"people": len(people), "sightings": len(visits), "named_before": share, "named_after": share}
    if not people or not (visits or _learned(samples)):
        reason = "there are no visits to learn from" if people else "nobody is enrolled"
        return CandidateModel(current, [], False, reason, record)

    attempt = _attempt(current, people, samples, _with_earlier(visits, samples), false_name_rate)
    learned = attempt.result.samples
    eigenspace = attempt.space.arrays() if attempt.refitted else current.eigenspace
    model = build_model(current.encoder, from_operator(samples) + learned, false_name_rate, eigenspace)
    outcome = {
        "named_after": _named_share(model, visits),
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


def _attempt(
    current: Model, people: Sequence[str], samples: Sequence[Sample], visits: Sequence[UnlabelledVisit], rate: float
) -> _Attempt:
    """Self-training in a refitted eigenspace. If the gate refuses that, in the current one."""
    dimensions = len(samples[0].embedding.vector)
    old, prior = current.space(dimensions), prior_of(current.encoder, dimensions)
    gallery = Gallery.build(old, SampleColumns.of(old, samples, people), rate)
    cohort = _cohort(gallery, samples, visits)
    before = try_out(old, people, samples, visits, rate)
    earlier = np.isin([visit.id for visit in visits], [id for id, _ in _learned(samples)])

    def attempt(space: Eigenspace, loose: bool) -> _Attempt:
        result = learn(space, people, samples, visits, rate)
        after = try_out(space, people, from_operator(samples) + result.samples, visits, rate)
        # After somebody is forgotten the samples remain, but the eigenspace that they were learned in does not.
        known = {person for _, person in _learned(samples) if current.eigenspace or space is old}
        evidence = Evidence.of(
            before,
            after,
            result.lookalike,
            current_is_loose=loose,
            unlearned=int((earlier & ~result.credible).sum()),
            first_learned=len({each.person for each in result.samples} - known),
        )
        return _Attempt(space, space is not old, result, evidence)

    new = fit_eigenspace(cohort, prior)
    if not _knows_less(new, old) and (refitted := attempt(new, is_loose(gallery, cohort))).evidence.verdict()[0]:
        return refitted
    return attempt(old, loose=False)


def _with_earlier(visits: Sequence[UnlabelledVisit], samples: Sequence[Sample]) -> list[UnlabelledVisit]:
    """Adds the samples whose visits have left the buffer, to be judged again and to serve as evidence."""
    buffered = {visit.id for visit in visits}
    earlier = {
        sample.id: UnlabelledVisit(sample.id, (sample.embedding,), moving=sample.origin == "learned")
        for sample in samples
        if sample.origin != "enrolled" and sample.id not in buffered
    }
    return sorted([*visits, *earlier.values()], key=lambda visit: face_order(visit.embeddings[0]))


def _cohort(gallery: Gallery, samples: Sequence[Sample], visits: Sequence[UnlabelledVisit]) -> Cohort:
    space, prior = gallery.space, gallery.space.prior
    embeddings = [sample.embedding for sample in vouched(samples)] + [
        each.embeddings[0] for each in visits if each.moving
    ]
    faces = EmbeddingColumns.of([embeddings[row] for row in even_sample(embeddings)], prior)
    verdicts = gallery.judge(space.project(faces))
    return Cohort.of(faces, np.where(verdicts.score > verdicts.threshold, verdicts.nearest, UNLABELLED), prior)


def _knows_less(new: Eigenspace, old: Eigenspace) -> bool:
    """After a quiet spell the buffer is a poor witness, unless it shows a domain that was not known."""
    known = dict(zip(old.domains, old.people, strict=True))
    news = max((count - known.get(name, 0) for name, count in zip(new.domains, new.people, strict=True)), default=0)
    return bool(new.people.sum() < old.people.sum() / 2 and news < FEWEST_TO_CENTRE)


def _learned(samples: Sequence[Sample]) -> set[tuple[str, str]]:
    return {(sample.id, sample.person) for sample in samples if sample.origin == "learned"}


def _named_share(model: Model, visits: Sequence[UnlabelledVisit]) -> float:
    return sum(match.named for match in model.judge_all([each.embeddings for each in visits])) / max(1, len(visits))
