"""The space in which faces are compared, and the scale on which they are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.conditions import EmbeddingColumns
from eigenwatch.learning.priors import Prior
from eigenwatch.learning.self_training import Flags, Ints

Arrays = Mapping[str, Any]
"""Named numpy arrays of numbers or text, never of objects."""

CHUNK = 2048  # faces handled at a time, which bounds memory
SAME_PERSON_RATE = 2e-5  # of pairs of different people
RELIEF = 0.07  # of the discount, given back against a clear template: a soft face has fewer close look-alikes
AGREEMENT = 3.0  # the score against a visit's first embedding under which a later one may be somebody else
# Averaging keeps the directions in which faces vary most, and so widens strangers' scores.
POOLING_GAIN = 0.27, 0.15  # for clear faces, and for soft ones, whose discount covers the rest


@dataclass(frozen=True)
class Projections:
    """Projected faces, each one embedding or the mean of several."""

    vectors: Floats
    """Unit length."""
    pooling: Floats
    """The factor that brought a mean back to unit length. It also magnifies what all faces share."""
    softness: Floats
    excess: Floats
    """Standard deviations that this face's score against a wholly soft one is discounted by."""
    early: Flags
    """A single crop from a camera, so that a verdict on more may follow."""

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> "Projections":
        return Projections(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Projections"]) -> "Projections":
        return Projections(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def pooled(self, groups: Ints, weights: Floats | None = None) -> "Projections":
        """The mean of each group, in the order of the groups' numbers."""
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        weight = np.ones(len(order), np.float32) if weights is None else weights[order].astype(np.float32)
        sums, total = np.add.reduceat(self.vectors[order] * weight[:, None], starts), np.add.reduceat(weight, starts)
        length = np.maximum(np.linalg.norm(sums, axis=1), 1e-6)
        softness, excess = (np.add.reduceat(column[order] * weight, starts) for column in (self.softness, self.excess))
        early = self.early[order[starts]] & (np.diff(starts, append=len(order)) == 1)
        return Projections(
            sums / length[:, None], total / length, np.minimum(1, softness / length), excess / total, early
        )

    def probes(self) -> Floats:
        """`probes() @ Eigenspace.templates(others).T` are the scores."""
        return np.column_stack([self.vectors, self.pooling, self.excess]).astype(np.float32)


@dataclass(frozen=True)
class Eigenspace:
    """It holds means, directions and spreads of many people, and no one face."""

    domains: Floats
    """Sorted names."""
    people: Floats
    """How many different people each domain has shown."""
    excess: Floats
    """For each domain, and last for any other: see `Prior.soft_excess`."""
    centres: Floats
    """What is taken from a face: a row for each domain, a zero row for any other, one for blur and one for all."""
    axes: Floats
    """Rows: the principal components that are whitened, each as long as the root of the share that it loses."""
    mean: float
    spread: float
    tail: float
    fewest_people: int
    """See `Prior`."""

    @classmethod
    def plain(cls, prior: Prior, dimensions: int) -> "Eigenspace":
        """Leaves vectors as they are."""
        centres, axes = np.zeros((3, dimensions), np.float32), np.zeros((0, dimensions), np.float32)
        scale = prior.mean, prior.spread, prior.tail, prior.fewest_people
        return cls(np.array([], str), np.zeros(0), np.array([prior.soft_excess]), centres, axes, *scale)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Eigenspace":
        return cls(*(arrays[field.name][()] for field in fields(cls)))

    def arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)}

    def domain_rows(self, seen: EmbeddingColumns) -> Ints:
        return np.array([self._rows.get(name, len(self.domains)) for name in seen.domains.tolist()], int)

    def centred(self, seen: EmbeddingColumns) -> Floats:
        vectors: Floats = seen.vectors - self.centres[self.domain_rows(seen)]
        vectors -= seen.blur.astype(np.float32)[:, None] * self.centres[-2] + self.centres[-1]
        return vectors

    def project(self, seen: EmbeddingColumns) -> Projections:
        vectors = self.centred(seen)
        vectors -= vectors @ self.axes.T @ self.axes
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        excess = seen.softness * self.excess[self.domain_rows(seen)]
        return Projections(vectors, np.ones(len(vectors)), seen.softness, excess, seen.filmed)

    def faces(self, visits: Sequence[Sequence[Embedding]]) -> Projections:
        """One face for each visit, from its first embedding and those that agree with it."""
        if not visits:
            return Projections(self.centres[:0], np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0, bool))
        parts = [self._fused(visits[start : start + CHUNK]) for start in range(0, len(visits), CHUNK)]
        return parts[0] if len(parts) == 1 else Projections.joined(parts)

    def templates(self, faces: Projections) -> Floats:
        """Scores are standard deviations above what two different people score under the same conditions."""
        gain = np.interp(faces.softness, (0, 1), POOLING_GAIN)
        scale = 1 / (self.spread * (1 + gain * (1 - 1 / faces.pooling)))
        columns: list[Floats] = [
            faces.vectors * scale.astype(np.float32)[:, None],
            -self.mean * faces.pooling * scale,
            RELIEF * (1 - faces.softness) - faces.softness,
        ]
        return np.column_stack(columns).astype(np.float32)

    def threshold(self, false_name_rate: float, templates: int = 1) -> float:
        """The score that a stranger reaches at that rate, with so many templates to resemble."""
        normal = -NormalDist().inv_cdf(false_name_rate / max(templates, self.fewest_people))
        return float(normal * (1 + self.tail * normal**2))

    @property
    def same_person(self) -> float:
        """The score from which two faces are very likely one person."""
        return self.threshold(SAME_PERSON_RATE * self.fewest_people)

    def likeness(self, cosines: Floats) -> Floats:
        """Cosines on a scale from 0, for different people, to 1."""
        return (cosines - self.mean) / (1 - self.mean)

    def _fused(self, visits: Sequence[Sequence[Embedding]]) -> Projections:
        seen = EmbeddingColumns.of([embedding for visit in visits for embedding in visit])
        embeddings = self.project(seen)
        if len(embeddings) == len(visits):
            return embeddings
        visit = np.repeat(np.arange(len(visits)), [len(each) for each in visits])
        first = np.searchsorted(visit, visit)
        agrees = np.einsum("ij,ij->i", embeddings.probes(), self.templates(embeddings)[first]) > AGREEMENT
        agrees[first] = True
        return embeddings[agrees].pooled(visit[agrees], seen.detail[agrees])

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.domains.tolist())}
