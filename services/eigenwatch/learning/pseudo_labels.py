"""The self-training loop, run on the faces that passed the guards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.eigenspace import Eigenspace, Projections
from eigenwatch.learning.evidence import Rulings, Sample, UnlabelledVisit, told
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.guards import Guards, shelves
from eigenwatch.learning.self_training import UNLABELLED, Ints, most_confident, self_train

ROUNDS, PER_ROUND = 10, 3
CAP = 12
"""Learned samples a person, of clear faces and again of poor ones."""
FRESHNESS = 0.3  # lets today's faces replace equally good old ones


@dataclass(frozen=True)
class SelfTrainingResult:
    samples: list[Sample]
    rounds: list[int]
    """How many samples each round added."""
    stopped: str
    turned_away: dict[str, int]
    """How many faces each guard stopped."""


@dataclass(frozen=True)
class _Pool:
    """The faces that passed every guard but the score, each with the one person it could be learned for."""

    space: Eigenspace
    given: SampleColumns
    visits: Projections
    firsts: Projections
    """The embedding of each visit that would be kept."""
    people: Ints
    support: Floats
    bonus: Floats
    threshold: float


class _MeanTemplates:
    """Of the given samples and the labelled part of a pool."""

    def __init__(self, pool: _Pool, labels: Ints) -> None:
        self._pool, taken = pool, labels != UNLABELLED
        members = Projections.joined([pool.given.faces, pool.firsts[taken]])
        self._templates = pool.space.templates(members.pooled(np.concatenate([pool.given.people, labels[taken]])))
        self._shelves = shelves(pool.people, pool.firsts)
        self._room = CAP - np.bincount(self._shelves[taken], minlength=2 * len(self._templates))

    def pseudo_label(self, faces: Ints) -> tuple[Ints, Floats]:
        pool, people, shelf = self._pool, self._pool.people[faces], self._shelves[faces]
        scores = np.einsum("ij,ij->i", pool.visits[faces].probes(), self._templates[people])
        scores = np.maximum(scores, pool.support[faces])
        confidence = scores + pool.bonus[faces]
        admitted = most_confident(np.where(scores >= pool.threshold, shelf, UNLABELLED), confidence, self._room[shelf])
        labels = np.full(len(faces), UNLABELLED)
        labels[admitted] = people[admitted]
        return labels, confidence


def learn(
    space: Eigenspace,
    people: Sequence[str],
    samples: Sequence[Sample],
    sightings: Sequence[UnlabelledVisit],
    rate: float,
) -> SelfTrainingResult:
    """Starts again from the operator's own samples, so each earlier learned one must earn its place anew."""
    labelled = SampleColumns.of(space, told(samples), people)
    guards = Guards(space, Gallery.build(space, labelled, rate), people, Rulings(samples), sightings)
    rows, turned_away = guards.screen()
    passed: list[UnlabelledVisit] = [sightings[row] for row in rows.tolist()]
    earlier = {sample.id for sample in samples}
    pool = _Pool(
        space,
        labelled[labelled.origins != "rejected"],
        guards.visits[rows],
        space.faces([sighting.embeddings[:1] for sighting in passed]),
        guards.verdicts.nearest[rows],
        guards.verdicts.support[rows],
        FRESHNESS * np.array([sighting.id not in earlier for sighting in passed]),
        guards.threshold,
    )
    steps = self_train(lambda labels: _MeanTemplates(pool, labels), np.full(len(rows), UNLABELLED), ROUNDS, PER_ROUND)
    added = [step.added.tolist() for step in steps][1:]
    learned = [
        Sample(passed[row].id, people[pool.people[row]], passed[row].embeddings[0], "learned")
        for each in added
        for row in each
    ]
    stopped = "the last round" if len(added) == ROUNDS else "nothing more to add"
    return SelfTrainingResult(learned, [len(each) for each in added], stopped, turned_away)
