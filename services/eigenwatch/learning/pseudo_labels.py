"""The self-training loop, run on the faces that passed the guards."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.eigenspace import Eigenspace, Projections
from eigenwatch.learning.evidence import Rulings, Sample, UnlabelledVisit, from_operator
from eigenwatch.learning.gallery import Gallery, SampleColumns
from eigenwatch.learning.guards import Guards, quotas
from eigenwatch.learning.self_training import UNLABELLED, Flags, Ints, most_confident, self_train

CAP = 12
"""Learned samples a person, of clear faces and again of poor ones. A mean of 12 is within 2% of a mean of 100."""
PER_ROUND = 3
ROUNDS = 2 * CAP // PER_ROUND


@dataclass(frozen=True)
class SelfTrainingResult:
    samples: list[Sample]
    rounds: list[int]
    """How many samples each round added."""
    stopped: str
    turned_away: dict[str, int]
    """How many faces each guard stopped."""
    credible: Flags
    lookalike: Flags
    """For each visit: see `Guards`."""


@dataclass(frozen=True)
class _Pool:
    """The visits that passed the guards, each with the one person it could be learned for."""

    gallery: Gallery
    vouched: SampleColumns
    visits: Projections
    kept: Projections
    """The embedding of each visit that would be kept."""
    people: Ints
    scores: Floats
    """Against the operator's samples."""


class _MeanTemplates:
    """Of the operator's samples and the labelled part of a pool."""

    def __init__(self, pool: _Pool, labels: Ints) -> None:
        self._pool, taken = pool, labels != UNLABELLED
        members = Projections.joined([pool.vouched.faces, pool.kept[taken]])
        self._templates = members.pooled(np.concatenate([pool.vouched.people, labels[taken]]))
        self._quotas = quotas(pool.people, pool.kept)
        self._room = CAP - np.bincount(self._quotas[taken], minlength=2 * len(self._templates))

    def pseudo_label(self, faces: Ints) -> tuple[Ints, Floats]:
        pool, people, quota = self._pool, self._pool.people[faces], self._quotas[faces]
        grown = pool.gallery.space.paired_scores(pool.visits[faces], self._templates[people])
        scores = np.maximum(grown, pool.scores[faces])
        named = scores >= pool.gallery.threshold
        admitted = most_confident(np.where(named, quota, UNLABELLED), scores, self._room[quota])
        labels = np.full(len(faces), UNLABELLED)
        labels[admitted] = people[admitted]
        return labels, scores


def learn(
    space: Eigenspace, people: Sequence[str], samples: Sequence[Sample], visits: Sequence[UnlabelledVisit], rate: float
) -> SelfTrainingResult:
    """Starts again from the operator's own samples, so each earlier learned one must earn its place anew."""
    labelled = SampleColumns.of(space, from_operator(samples), people)
    gallery = Gallery.build(space, labelled, rate)
    guards = Guards(gallery, people, Rulings(samples), visits)
    rows, turned_away = guards.screen()
    passed: list[UnlabelledVisit] = [visits[row] for row in rows.tolist()]
    pool = _Pool(
        gallery,
        labelled[labelled.origins != "rejected"],
        guards.faces[rows],
        space.singles([visit.embeddings[0] for visit in passed]),
        guards.verdicts.nearest[rows],
        guards.verdicts.score[rows],
    )
    steps = self_train(lambda labels: _MeanTemplates(pool, labels), np.full(len(rows), UNLABELLED), ROUNDS, PER_ROUND)
    added = [step.added.tolist() for step in steps][1:]
    learned = [
        Sample(passed[row].id, people[pool.people[row]], passed[row].embeddings[0], "learned")
        for each in added
        for row in each
    ]
    stopped = "the last round" if len(added) == ROUNDS else "nothing more to add"
    return SelfTrainingResult(
        learned, [len(each) for each in added], stopped, turned_away, guards.credible, guards.lookalike
    )
