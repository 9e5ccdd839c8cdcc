"""Each person's templates, and finding whose are nearest to a face."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.conditions import POOR
from eigenwatch.learning.eigenspace import Arrays, Eigenspace, Projections
from eigenwatch.learning.evidence import VOUCHED, Sample
from eigenwatch.learning.self_training import UNLABELLED, Flags, Ints, most_confident

LIFT = 2.0
"""The most that learned samples can add to a face's score against the operator's own photos."""
MARGIN = 0.3  # over the next person
REJECTION = 3.0  # the score against a rejected face from which it can veto a name
UNLIKE, MOST_UNLIKE = 0.72, 8  # a photo this unlike the person's mean is also a template by itself
EARLY = 0.15  # an early verdict must be surer, or it would be a second chance for a stranger
SCORES_AT_ONCE = 2**21


@dataclass(frozen=True)
class SampleColumns:
    """Samples as columns."""

    faces: Projections
    people: Ints
    origins: Floats

    @classmethod
    def of(cls, space: Eigenspace, samples: Sequence[Sample], people: Sequence[str]) -> "SampleColumns":
        number = {person: index for index, person in enumerate(people)}
        return cls(
            space.faces([(sample.embedding,) for sample in samples]),
            np.array([number[sample.person] for sample in samples], int),
            np.array([sample.origin for sample in samples], str),
        )

    def __getitem__(self, rows: Ints) -> "SampleColumns":
        return SampleColumns(self.faces[rows], self.people[rows], self.origins[rows])


@dataclass(frozen=True)
class Verdicts:
    """A row for each face."""

    nearest: Ints
    score: Floats
    support: Floats
    """The score against enrolled and confirmed photos alone."""
    runner_up: Floats
    threshold: Floats
    vetoed: Flags
    """More like a face that the operator said is not this person."""

    @property
    def named(self) -> Flags:
        named: Flags = (self.score >= self.threshold) & (self.score - self.runner_up >= MARGIN) & ~self.vetoed
        return named

    @property
    def people(self) -> Ints:
        return np.where(self.named, self.nearest, UNLABELLED)


@dataclass(frozen=True)
class Gallery:
    templates: Floats
    owners: Ints
    """Sorted. A person's first template is the mean of their enrolled and confirmed photos."""
    learned: Flags
    """Which templates hold learned samples."""
    rejected: Floats
    rejected_owners: Ints
    threshold: float

    @classmethod
    def build(cls, space: Eigenspace, samples: SampleColumns, false_name_rate: float) -> "Gallery":
        """There must be an enrolled or confirmed sample. Samples of people without one are ignored."""
        given = np.isin(samples.origins, VOUCHED)
        learned = (samples.origins == "learned") & np.isin(samples.people, samples.people[given])
        poor = samples.faces.softness >= POOR
        means = _means(samples[given])
        anchors = [means, _unlike(space, samples[given], *means)]
        grown = [
            _means(samples[(given | used) & np.isin(samples.people, samples.people[new])])
            for used, new in [(learned & ~poor, learned & ~poor), (learned, learned & poor)]
            if new.any()
        ]
        templates = np.concatenate([space.templates(faces) for faces, _ in anchors + grown])
        owners = np.concatenate([people for _, people in anchors + grown])
        order = np.argsort(owners, kind="stable")
        is_learned = order >= sum(len(people) for _, people in anchors)
        rejected = samples[samples.origins == "rejected"]
        least = space.threshold(false_name_rate, len(owners))
        return cls(templates[order], owners[order], is_learned, space.templates(rejected.faces), rejected.people, least)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Gallery":
        return cls(*(arrays[field.name][()] for field in fields(cls)))

    def arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    def judge(self, faces: Projections) -> Verdicts:
        step = max(1, SCORES_AT_ONCE // (len(self.templates) + len(self.rejected)))
        parts = [self._judge(faces[start : start + step].probes()) for start in range(0, max(1, len(faces)), step)]
        nearest, score, support, runner_up, vetoed = map(np.concatenate, zip(*parts, strict=True))
        return Verdicts(nearest, score, support, runner_up, self.threshold + EARLY * faces.early, vetoed)

    def support(self, people: Ints, probes: Floats) -> Floats:
        """For each of `people` a row: the scores of all the probes against the mean of that person's photos."""
        distinct, person = np.unique(people, return_inverse=True)
        scores: Floats = (self.templates[self._columns[distinct, 0]] @ probes.T)[person]
        return scores

    def _judge(self, probes: Floats) -> tuple[Floats, ...]:
        scores = probes @ self.templates.T
        first, second = self._take_best(scores), self._take_best(scores)
        swap = second[1] > first[1]  # the limit on the lift can change the order
        nearest, score, support = (np.where(swap, *pair) for pair in zip(second, first, strict=True))
        return nearest, score, support, np.minimum(first[1], second[1]), self._vetoed(probes, nearest)

    def _vetoed(self, probes: Floats, nearest: Ints) -> Flags:
        """Leaves out the discount for softness, or a sharp rejected face would outscore a soft photo of the person."""
        vetoed = np.zeros(len(probes), bool)
        for row in np.flatnonzero(np.isin(nearest, self.rejected_owners)):
            probe, columns = probes[row], self._columns[nearest[row]]
            rejected, photos = (
                self.rejected[self.rejected_owners == nearest[row]],
                self.templates[columns[~self.learned[columns]]],
            )
            is_closer = rejected[:, :-1] @ probe[:-1] > (photos[:, :-1] @ probe[:-1]).max()
            vetoed[row] = (is_closer & (rejected @ probe > REJECTION)).any()
        return vetoed

    def _take_best(self, scores: Floats) -> tuple[Ints, Floats, Floats]:
        """The owner of each face's best template, their score and their support. Strikes them from `scores`."""
        people = self.owners[scores.argmax(1)]
        columns = self._columns[people]
        own = np.take_along_axis(scores, columns, 1)
        np.put_along_axis(scores, columns, -np.inf, 1)
        support = np.where(self.learned[columns], -np.inf, own).max(1)
        return people, np.minimum(own.max(1), support + LIFT), support

    @cached_property
    def _columns(self) -> Ints:
        """For each person their templates, the last repeated to fill the row."""
        counts = np.bincount(self.owners)[:, None]
        columns: Ints = np.cumsum(counts, 0) - counts + np.minimum(np.arange(counts.max()), counts - 1)
        return columns


def _means(samples: SampleColumns) -> tuple[Projections, Ints]:
    return samples.faces.pooled(samples.people), np.unique(samples.people)


def _unlike(space: Eigenspace, samples: SampleColumns, means: Projections, people: Ints) -> tuple[Projections, Ints]:
    """Glasses, infrared, a profile: photos that the mean does not stand for."""
    own = means.vectors[np.searchsorted(people, samples.people)]
    likeness = space.likeness(np.einsum("ij,ij->i", samples.faces.vectors, own))
    rows = most_confident(np.where(likeness < UNLIKE, samples.people, UNLABELLED), -likeness, MOST_UNLIKE)
    return samples.faces[rows], samples.people[rows]
