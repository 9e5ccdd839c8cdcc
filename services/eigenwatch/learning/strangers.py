"""Telling a stranger from a face that was only seen too poorly to be named."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.eigenspace import Arrays, Eigenspace, Projections
from eigenwatch.learning.evidence import VOUCHED, Sample
from eigenwatch.learning.self_training import Flags

SHORTFALL = 2.0  # under the expected score; enrolled people spread around it by 0.8 on a real doorway, 1.2 on LFW
NEAR_MISS = 0.4  # under the threshold; in crowds 1.5% of the enrolled land there, and under 1% of strangers
PEOPLE_TO_TRUST = 5  # at which the site's own scores count as much as the prior; people differ by about 0.8


@dataclass(frozen=True)
class GenuineScores:
    """What enrolled people score against their own photos at this site, for a face of any quality."""

    photos: float = 1
    """How much of the usual likeness the enrolled photos allow: 1 if three in four are clear."""
    shift: float = 0
    """From the prior, never upwards: the samples that it is measured on are the site's best visits."""

    @classmethod
    def of(cls, space: Eigenspace, samples: Sequence[Sample], faces: Projections) -> "GenuineScores":
        """`faces` are the samples in the space. Each person's other samples are scored against their best photo."""
        people = np.unique([sample.person for sample in samples], return_inverse=True)[1]
        origins = np.array([sample.origin for sample in samples])
        likeness = _likeness(space, [(sample.embedding,) for sample in samples])
        order = np.lexsort((-likeness, origins != "enrolled", ~np.isin(origins, VOUCHED), people))
        best = order[np.unique(people[order], return_index=True)[1]]
        prior = cls(min(1, max(0.1, float(np.quantile(likeness[best], 0.25))) / space.prior.genuine))
        others = np.setdiff1d(np.flatnonzero(origins != "rejected"), best)
        if not len(others):
            return prior
        photos = faces[best[people[others]]]
        misses = space.paired_scores(faces[others], photos) - prior._expected(
            space, likeness[others], faces[others], photos
        )
        weights = 1 / np.bincount(people[others])[people[others]]
        return replace(prior, shift=min(0, float(misses @ weights / (weights.sum() + PEOPLE_TO_TRUST))))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "GenuineScores":
        return cls(*arrays["genuine"].tolist()) if "genuine" in arrays else cls()

    def arrays(self) -> Arrays:
        return {"genuine": np.array([self.photos, self.shift])}

    def expected(
        self, space: Eigenspace, visits: Sequence[Sequence[Embedding]], faces: Projections, photos: Projections
    ) -> Floats:
        """For each visit, if it were the person in the corresponding one of `photos`."""
        return self._expected(space, _likeness(space, visits), faces, photos)

    def _expected(self, space: Eigenspace, likeness: Floats, faces: Projections, photos: Projections) -> Floats:
        cosines = (space.mean + (1 - space.mean) * self.photos * likeness).astype(np.float32)
        return space.paired_scores(faces, replace(photos, vectors=faces.vectors * cosines[:, None])) + self.shift


def are_strangers(scores: Floats, expected: Floats, threshold: float) -> Flags:
    """An enrolled person would have been named, and these fall short by more than such a person does."""
    strangers: Flags = (expected >= threshold) & (scores < np.minimum(threshold - NEAR_MISS, expected - SHORTFALL))
    return strangers


def _likeness(space: Eigenspace, visits: Sequence[Sequence[Embedding]]) -> Floats:
    """What each visit usually has with a clear photo of the same person.

    Fitted to LFW under random blur, noise and shrinking. SFace and MobileFaceNet agree, as does a real doorway.
    """

    def single(face: Embedding) -> float:
        return 0.9 * min(face.strength - 1, 0.1) + 0.1 * float(np.log(np.clip(face.traits.width / 100, 0.1, 1)))

    # Averaging crops takes out what each has of its own: four give 0.08 more than their best.
    return np.array([space.prior.genuine + max(map(single, each)) + 0.06 * np.log(len(each)) for each in visits])
