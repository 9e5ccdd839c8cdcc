"""Each person's templates, and the rule that names a face."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.eigenspace import Arrays, Eigenspace, Projections
from eigenwatch.learning.evidence import VOUCHED, Sample
from eigenwatch.learning.self_training import UNLABELLED, Flags, Ints, most_confident

LIFT = 2.0
"""The most that learned samples can add to a score. It costs 0.3 names in 100 at night, and 1 would cost 3."""
MARGIN = 0.3  # over the next person, so that one face under two names gets neither
REJECTION = 3.0  # the score from which a rejected face can veto a name; 1 stranger in 700 reaches it
UNLIKE, MOST_UNLIKE = 0.72, 8  # a photo this unlike the person's mean (usually 0.8 to 0.9) is a template by itself
SCORES_AT_ONCE = 2**21  # bounds memory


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
            space.singles([sample.embedding for sample in samples]),
            np.array([number[sample.person] for sample in samples], int),
            np.array([sample.origin for sample in samples], str),
        )

    def __getitem__(self, rows: Ints) -> "SampleColumns":
        return SampleColumns(self.faces[rows], self.people[rows], self.origins[rows])

    def means(self) -> "SampleColumns":
        """One for each person. It counts as learned if any of its samples is."""
        people = np.unique(self.people)
        is_learned = np.isin(people, self.people[self.origins == "learned"])
        return SampleColumns(self.faces.pooled(self.people), people, np.where(is_learned, "learned", "enrolled"))


@dataclass(frozen=True)
class Verdicts:
    """A row for each face."""

    nearest: Ints
    score: Floats
    runner_up: Floats
    threshold: float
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
    space: Eigenspace
    templates: Projections
    owners: Ints
    """Sorted."""
    learned: Flags
    """Which templates hold learned samples."""
    rejected: Projections
    rejected_owners: Ints
    threshold: float

    @classmethod
    def build(cls, space: Eigenspace, samples: SampleColumns, false_name_rate: float) -> "Gallery":
        """Every person must have an enrolled or confirmed sample."""
        people, vouched = samples.people, np.isin(samples.origins, VOUCHED)
        learned, clear = samples.origins == "learned", ~samples.faces.is_poor
        # Each mean takes in more than the last, and stands beside it. So a poor face never dilutes a clear template.
        first = vouched & (clear | ~np.isin(people, people[vouched & clear]))
        parts = [samples[first].means(), _unlike(space, samples[vouched])]
        for before, after in pairwise([first, first | (learned & clear), vouched | learned]):
            if (grown := after & np.isin(people, people[after & ~before])).any():
                parts.append(samples[grown].means())
        owners = np.concatenate([part.people for part in parts])
        is_learned = np.concatenate([part.origins == "learned" for part in parts])
        templates = Projections.joined([part.faces for part in parts])
        # A learned template draws strangers twice as often as a photo, or hardly ever under the prior's excess.
        draws = np.where(is_learned, 2 * (~templates.is_poor | bool(len(space.domains))), 1)
        threshold = space.threshold(false_name_rate, int(draws.sum()))
        order, rejected = np.argsort(owners, kind="stable"), samples[samples.origins == "rejected"]
        return cls(
            space,
            templates[order],
            owners[order],
            is_learned[order],
            rejected.faces,
            rejected.people,
            threshold,
        )

    @classmethod
    def from_arrays(cls, space: Eigenspace, arrays: Arrays) -> "Gallery":
        def faces(name: str) -> Projections:
            return Projections(*(arrays[f"{name}_{field.name}"] for field in fields(Projections)))

        owners, learned, threshold = arrays["owners"], arrays["learned"], float(arrays["threshold"])
        return cls(space, faces("templates"), owners, learned, faces("rejected"), arrays["rejected_owners"], threshold)

    def arrays(self) -> Arrays:
        plain = "owners", "learned", "rejected_owners", "threshold"
        arrays = {name: np.asarray(getattr(self, name)) for name in plain}
        for name in ("templates", "rejected"):
            arrays |= {f"{name}_{key}": column for key, column in vars(getattr(self, name)).items()}
        return arrays

    def judge(self, faces: Projections, margin: float = 0) -> Verdicts:
        """`margin` raises the threshold."""
        step = max(1, SCORES_AT_ONCE // len(self.templates))
        parts = [self._judge(faces[start : start + step]) for start in range(0, max(1, len(faces)), step)]
        nearest, score, runner_up = map(np.concatenate, zip(*parts, strict=True))
        return Verdicts(nearest, score, runner_up, self.threshold + margin, self._vetoed(faces, nearest))

    def first_templates(self, people: Ints) -> Projections:
        """Each person's mean of their best photos."""
        return self.templates[self._columns[people, 0]]

    def photos_of(self, person: int) -> Projections:
        """The person's templates that hold nothing learned."""
        columns = self._columns[person]
        return self.templates[np.unique(columns[~self.learned[columns]])]

    def _judge(self, faces: Projections) -> tuple[Ints, Floats, Floats]:
        scores = self.space.scores(faces, self.templates)
        (first, first_score), (second, second_score) = self._take_best(scores), self._take_best(scores)
        nearest = np.where(second_score > first_score, second, first)  # the limit on the lift can change the order
        return nearest, np.maximum(first_score, second_score), np.minimum(first_score, second_score)

    def _vetoed(self, faces: Projections, nearest: Ints) -> Flags:
        """Compares cosines, not scores, or a clear rejected face would outscore a poor photo of the person."""
        vetoed = np.zeros(len(faces), bool)
        for person in np.intersect1d(nearest, self.rejected_owners):
            theirs, rejected = faces[nearest == person], self.rejected[self.rejected_owners == person]
            to_photos = (theirs.vectors @ self.photos_of(person).vectors.T).max(1, keepdims=True)
            is_closer = theirs.vectors @ rejected.vectors.T > to_photos
            vetoed[nearest == person] = (is_closer & (self.space.scores(theirs, rejected) > REJECTION)).any(1)
        return vetoed

    def _take_best(self, scores: Floats) -> tuple[Ints, Floats]:
        """The owner of each face's best template, and their score. Strikes them from `scores`."""
        people = self.owners[scores.argmax(1)]
        columns = self._columns[people]
        own = np.take_along_axis(scores, columns, 1)
        np.put_along_axis(scores, columns, -np.inf, 1)
        against_photos = np.where(self.learned[columns], -np.inf, own).max(1)
        return people, np.minimum(own.max(1), against_photos + LIFT)

    @cached_property
    def _columns(self) -> Ints:
        """For each person their templates, the last repeated to fill the row."""
        counts = np.bincount(self.owners)[:, None]
        columns: Ints = np.cumsum(counts, 0) - counts + np.minimum(np.arange(counts.max()), counts - 1)
        return columns


def _unlike(space: Eigenspace, samples: SampleColumns) -> SampleColumns:
    """Glasses, infrared, a profile: photos that the mean does not stand for."""
    likeness = space.likeness(np.vecdot(samples.faces.vectors, samples.means().faces.vectors[samples.people]))
    return samples[most_confident(np.where(likeness < UNLIKE, samples.people, UNLABELLED), -likeness, MOST_UNLIKE)]
