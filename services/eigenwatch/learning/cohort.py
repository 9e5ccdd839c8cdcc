"""A sample of a site's faces in which each person counts once, however often they came by."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.conditions import EmbeddingColumns, domain
from eigenwatch.learning.priors import Prior
from eigenwatch.learning.self_training import UNLABELLED, Flags, Ints

PER_DOMAIN, IN_ALL = 500, 2000  # faces; every pair is compared, so these bound the time
LINK = 3.2  # standard deviations; it links most faces of one person at night, and 1 pair of strangers in 1,000
RAW_LINK = 5.5  # before centring; at 4 it linked strangers under harsh light, and three times as many were named
LINK_CEILING = 0.4  # a cosine: among a handful of people the spread of the pairs says little


@dataclass(frozen=True)
class Cohort:
    faces: EmbeddingColumns
    labels: Ints
    """The enrolled person that each face is taken for, or `UNLABELLED`."""
    linked: Flags
    """For each pair of faces, whether they may be one person."""

    @classmethod
    def of(cls, faces: EmbeddingColumns, labels: Ints, prior: Prior) -> "Cohort":
        # When one person is all that a camera sees, what its faces share is that person, and only raw cosines show it.
        linked = faces.vectors @ faces.vectors.T > prior.mean + RAW_LINK * prior.spread
        linked |= _alike_beyond_their_domains(faces)
        named = labels != UNLABELLED
        linked[np.ix_(named, named)] = labels[named, None] == labels[named]
        np.fill_diagonal(linked, True)
        return cls(faces, labels, linked)

    def __getitem__(self, rows: Ints) -> "Cohort":
        return Cohort(self.faces[rows], self.labels[rows], self.linked[np.ix_(rows, rows)])

    def weights(self) -> Floats:
        """Each person's faces share a weight of 1."""
        weights: Floats = 1 / self.linked.sum(1)
        return weights

    def weights_by_domain(self) -> Floats:
        """Each person's faces in one domain share a weight of 1."""
        domains = np.unique(self.faces.domains, return_inverse=True)[1]
        weights: Floats = 1 / (self.linked & (domains[:, None] == domains)).sum(1)
        return weights

    def folds(self, count: int) -> Ints:
        """A split that keeps a person's faces together: each follows the best connected face it is linked to."""
        order = np.argsort(self.weights(), kind="stable")
        leaders = order[self.linked[:, order].argmax(1)]
        folds: Ints = np.unique(leaders[leaders], return_inverse=True)[1] % count
        return folds


def spread_out(count: int, most: int) -> Ints:
    """Up to `most` of `count` rows, from all over, in no rhythm that the rows could share."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def even_sample(embeddings: Sequence[Embedding]) -> Ints:
    """Rows for a cohort. A busy camera does not crowd out a quiet one."""
    by_domain = defaultdict(list)
    for row, embedding in enumerate(embeddings):
        by_domain[domain(embedding)].append(row)
    chosen: list[Ints] = []
    room = IN_ALL
    for rows in sorted(by_domain.values(), key=len):
        share = min(PER_DOMAIN, room // (len(by_domain) - len(chosen)))
        chosen.append(np.array(rows)[spread_out(len(rows), share)])
        room -= len(chosen[-1])
    return np.concatenate(chosen)


def _alike_beyond_their_domains(faces: EmbeddingColumns) -> Flags:
    """On a scale set by the unlike half of the pairs, which holds few that are one person."""
    vectors = faces.vectors - faces.vectors.mean(0)
    for name in np.unique(faces.domains):
        rows = faces.domains == name
        vectors[rows] -= vectors[rows].sum(0) / (rows.sum() + 5)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    cosines = vectors @ vectors.T
    low, middle = np.quantile(cosines[spread_out(len(cosines), 200)], [0.16, 0.5])
    linked: Flags = cosines > min(middle + LINK * (middle - low), LINK_CEILING)
    return linked
