"""Self-training as Roli and Marcialis published it: a closed set, PCA of the labelled faces, mean templates.

    for step in paper_rounds(templates, people, unlabelled):
        ranking = step.recognizer.rank(test)        # a row for each test face: people, the nearest first
        accuracy = np.mean(ranking[:, 0] == test_people)
        rows = step.added - len(templates)          # of `unlabelled`, added in this round...
        owners = step.labels[step.added]            # ...to these people

It has none of the product's guards, and takes every face for somebody who is enrolled.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.learning.self_training import UNLABELLED, Ints, Round, self_train

Distance = Literal["cosine", "euclidean"]
"""`cosine` is taken in the whitened eigenspace; `euclidean` is the plain distance, with no whitening."""
DAMPING = 0.1  # of the mean eigenvalue; keeps whitening from blowing up the weakest components


class Eigenfaces:
    """The eigenspace and the mean templates of the labelled rows of `faces`."""

    def __init__(self, faces: Floats, labels: Ints, distance: Distance) -> None:
        self._faces, self._distance = faces, distance
        known, people = faces[labels != UNLABELLED], labels[labels != UNLABELLED]
        self._mean = known.mean(0)
        variances, axes = _principal_components(known)
        if distance == "cosine" and len(variances):
            axes = axes / np.sqrt(variances + DAMPING * variances.mean())
        self._axes = axes
        projected = self._project(known)
        self._people = np.unique(people)
        self._templates = np.array([projected[people == person].mean(0) for person in self._people])

    def rank(self, faces: Floats) -> Ints:
        """For each face, every person from the nearest to the farthest."""
        ranking: Ints = self._people[np.argsort(self._distances(faces), axis=1, kind="stable")]
        return ranking

    def pseudo_label(self, faces: Ints) -> tuple[Ints, Floats]:
        distances = self._distances(self._faces[faces])
        return self._people[distances.argmin(1)], -distances.min(1)

    def _project(self, faces: Floats) -> Floats:
        projected: Floats = (faces - self._mean) @ self._axes
        return projected

    def _distances(self, faces: Floats) -> Floats:
        projected = self._project(faces)
        products = projected @ self._templates.T
        lengths, template_lengths = np.linalg.norm(projected, axis=1)[:, None], np.linalg.norm(self._templates, axis=1)
        if self._distance == "cosine":
            return np.asarray(1 - products / np.maximum(lengths * template_lengths, 1e-12))
        return np.asarray(np.sqrt(np.maximum(lengths**2 + template_lengths**2 - 2 * products, 0)))


def paper_rounds(
    labelled: Floats, people: Ints, unlabelled: Floats, rounds: int = 10, distance: Distance = "cosine"
) -> Iterator[Round[Eigenfaces]]:
    """Round 0 (enrolment only), then up to `rounds` more. It ends early when no unlabelled face is left.

    Faces are rows of features, and `people` numbers the person of each labelled row, from 0.
    A round's `labels` and `added` index the labelled rows followed by the unlabelled ones.
    """
    faces = np.concatenate([labelled, unlabelled], dtype=np.float64)
    labels = np.concatenate([people, np.full(len(unlabelled), UNLABELLED)])
    return self_train(lambda known: Eigenfaces(faces, known, distance), labels, rounds)


def _principal_components(faces: Floats) -> tuple[Floats, Floats]:
    """Variances and unit columns, without the components in which the faces do not vary."""
    if len(faces) < 2:
        return np.zeros(0), faces[:0].T
    from sklearn.decomposition import PCA  # takes a second, which no other command should pay

    pca = PCA(svd_solver="full").fit(faces)
    kept = pca.explained_variance_ > pca.explained_variance_[0] * 1e-9
    return pca.explained_variance_[kept], pca.components_[kept].T
