"""The space in which faces are compared, and the scale on which they are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.conditions import WEIGHT_POWER, EmbeddingColumns
from eigenwatch.learning.priors import Prior
from eigenwatch.learning.self_training import Flags, Ints

Arrays = Mapping[str, Any]
"""Named numpy arrays of numbers or text, never of objects."""

CHUNK = 2048  # faces handled at a time, which bounds memory
SAME_PERSON_RATE = 2e-5  # of pairs of different people, so that one false link is rare among hundreds of faces
POOLING = 0.4  # strangers resemble a mean of clear faces more often: without it, 0.23% are named for 0.16%


@dataclass(frozen=True)
class Projections:
    """Faces in an eigenspace, each one embedding or the mean of several."""

    vectors: Floats
    """Unit length."""
    biases: Floats
    """Two columns: what the face has in common with any stranger, and what more with a poor face."""
    scales: Floats
    """What scores against it are multiplied by: 1 for one embedding, and less for a mean."""
    poorness: Floats

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Any) -> "Projections":
        return Projections(*(column[rows] for column in vars(self).values()))

    @property
    def is_poor(self) -> Flags:
        return self.poorness > 1 / 2

    @staticmethod
    def joined(parts: Sequence["Projections"]) -> "Projections":
        return Projections(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def pooled(self, groups: Ints, weights: Floats | None = None) -> "Projections":
        """The mean of each group, in the order of the groups' numbers."""
        order = np.argsort(groups, kind="stable")
        starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
        weight = np.ones(len(order), np.float32) if weights is None else weights[order].astype(np.float32)
        sums = np.add.reduceat(self._table()[order] * weight[:, None], starts)
        return self._from_means(sums / np.add.reduceat(weight, starts)[:, None])

    def means(self, members: Flags) -> "Projections":
        """The means of groups that may overlap. `members` has a row for each, with a flag for each face."""
        return self._from_means((members / members.sum(1, keepdims=True)).astype(np.float32) @ self._table())

    def _table(self) -> Floats:
        return np.column_stack([self.vectors, self.biases, self.poorness])

    @staticmethod
    def _from_means(table: Floats) -> "Projections":
        vectors, biases, poorness = table[:, :-3], table[:, -3:-1], table[:, -1]
        length = np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        # Bringing a mean back to unit length magnifies its biases too, and for poor faces that is caution enough.
        return Projections(
            vectors / length, biases / length, length[:, 0] ** (POOLING * np.maximum(0, 1 - poorness)), poorness
        )


@dataclass(frozen=True)
class Eigenspace:
    """It holds means, directions and spreads of many people, and no one face."""

    prior: Prior
    domains: Floats
    """Sorted names."""
    people: Floats
    """How many different people each domain has shown."""
    excess: Floats
    """For each domain. This and the last four fields are as in `Prior`."""
    centres: Floats
    """What is taken from a face: a row for each domain, a zero row for any other, one for blur and one for all."""
    axes: Floats
    """Rows: the principal components that are whitened, each as long as the root of the share that it loses."""
    mean: float
    spread: float
    tail: float
    fewest_people: int

    @classmethod
    def plain(cls, prior: Prior, dimensions: int) -> "Eigenspace":
        """Leaves vectors as they are."""
        centres, axes = np.zeros((3, dimensions), np.float32), np.zeros((0, dimensions), np.float32)
        scale = prior.mean, prior.spread, prior.tail, prior.fewest_people
        return cls(prior, np.array([], str), np.zeros(0), np.zeros(0), centres, axes, *scale)

    @classmethod
    def from_arrays(cls, prior: Prior, arrays: Arrays) -> "Eigenspace":
        return cls(prior, *(arrays[field.name][()] for field in fields(cls)[1:]))

    def arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name)) for field in fields(self)[1:]}

    def scores(self, faces: Projections, others: Projections) -> Floats:
        """Each face against each of the others, in standard deviations above what two different people score."""
        cosines = faces.vectors @ others.vectors.mT
        baselines = faces.biases @ others.biases.mT + self.prior.floor
        scores: Floats = (cosines - baselines) * (others.scales[..., None, :] / float(self.spread))
        return scores

    def paired_scores(self, faces: Projections, others: Projections) -> Floats:
        """Each face against its one counterpart. A single face stands against each of the others."""
        return self.scores(faces[:, None], others[:, None])[:, 0, 0]

    def threshold(self, false_name_rate: float, templates: int) -> float:
        """The score that a stranger reaches at that rate, with so many templates to resemble."""
        return self._reached_at(false_name_rate / max(templates, self.fewest_people))

    @property
    def same_person(self) -> float:
        """The score from which two faces are very likely one person."""
        return self._reached_at(SAME_PERSON_RATE)

    def likeness(self, cosines: Floats) -> Floats:
        """Cosines on a scale from 0, for different people, to 1."""
        return (cosines - self.mean) / (1 - self.mean)

    def centred(self, faces: EmbeddingColumns) -> Floats:
        vectors: Floats = faces.vectors - self.centres[self._domain_rows(faces)]
        vectors -= faces.blur[:, None] * self.centres[-2] + self.centres[-1]
        return vectors

    def project(self, faces: EmbeddingColumns) -> Projections:
        prior, vectors = self.prior, self.centred(faces)
        vectors -= vectors @ self.axes.T @ self.axes
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        excess = np.append(self.excess[: len(self.domains)], prior.excess)[self._domain_rows(faces)]
        biases = np.column_stack([self.common_bias(faces.blur), np.sqrt(excess * self.spread) * faces.poorness])
        return Projections(vectors, biases.astype(np.float32), np.ones(len(vectors), np.float32), faces.poorness)

    def common_bias(self, blur: Floats) -> Floats:
        bias: Floats = max(0, self.mean - self.prior.floor) ** 0.5 * (1 - self.prior.fading * blur)
        return bias

    def singles(self, embeddings: Sequence[Embedding]) -> Projections:
        return self.faces([(embedding,) for embedding in embeddings])

    def faces(self, visits: Sequence[Sequence[Embedding]]) -> Projections:
        """One face for each visit: the mean of its embeddings, weighted by their quality."""
        if not visits:
            return Projections(self.centres[:0], np.zeros((0, 2), np.float32), *np.zeros((2, 0), np.float32))
        return Projections.joined([self._pooled(visits[at : at + CHUNK]) for at in range(0, len(visits), CHUNK)])

    def _pooled(self, visits: Sequence[Sequence[Embedding]]) -> Projections:
        columns = EmbeddingColumns.of([embedding for visit in visits for embedding in visit], self.prior)
        if len(faces := self.project(columns)) == len(visits):
            return faces
        sizes = np.array([len(visit) for visit in visits])
        visit, weights = np.repeat(np.arange(len(visits)), sizes), columns.weights
        if not self.prior.is_neural:  # with no strength to show a covered face, only its unlikeness to the rest does
            others = np.add.reduceat(faces.vectors, np.cumsum(sizes) - sizes)[visit] - faces.vectors
            likeness = self.likeness(np.vecdot(faces.vectors, others) / np.maximum(1, sizes[visit] - 1))
            weights = weights * np.maximum(likeness, 0.01) ** WEIGHT_POWER
        return faces.pooled(visit, weights)

    def _reached_at(self, rate: float) -> float:
        normal = -NormalDist().inv_cdf(rate)
        return float(normal * (1 + self.tail * normal**2))

    def _domain_rows(self, faces: EmbeddingColumns) -> Ints:
        return np.array([self._rows.get(name, len(self.domains)) for name in faces.domains.tolist()], int)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.domains.tolist())}
