"""Which face in each of one person's photos is that person."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from eigenwatch.actions.photo_faces import PhotoFace
from eigenwatch.common.types import Embedding
from eigenwatch.learning.likeness import Likeness
from eigenwatch.learning.model import Model

# Of other people's photos, the share that may pass for a match. It is looser than naming's rate, since the
# operator has already said who this is, and a refusal costs them a second attempt.
FALSE_MATCH_RATE = 0.002


class Candidates(NamedTuple):
    """One photo's usable faces."""

    faces: list[PhotoFace]
    subject: PhotoFace | None
    """The one that dominates the photo."""


class PhotoMatcher:
    """Its results map the index of a photo to the face found in it."""

    def __init__(self, model: Model, photos: Sequence[Candidates]) -> None:
        self._photos = photos
        self._faces = [(index, face) for index, photo in enumerate(photos) for face in photo.faces]
        self._likeness = Likeness(model, [face.embedding for _, face in self._faces])

    def matching(self, known: Sequence[Embedding]) -> dict[int, PhotoFace]:
        """The faces that match these, or match one that does."""
        found: dict[int, PhotoFace] = {}
        scores, new = np.full(len(self._faces), -np.inf), known
        while new:
            scores = np.maximum(scores, self._likeness.to(new))
            needed = -NormalDist().inv_cdf(FALSE_MATCH_RATE / (len(known) + len(found)))
            new = []
            for row in sorted(np.flatnonzero(scores > needed), key=lambda row: -scores[row]):
                index, face = self._faces[row]
                if index not in found:
                    found[index] = face
                    new.append(face.embedding)
        return found

    def commonest(self) -> dict[int, PhotoFace]:
        """Of whoever is in most of the photos. Empty if nobody clearly is."""
        groups, grouped = [], set[str]()
        for index, face in self._faces:
            if face.id not in grouped:
                groups.append(group := self.matching([face.embedding]) | {index: face})
                grouped.update(each.id for each in group.values())
        best, *others = sorted(groups, key=self._standing, reverse=True)
        ids = {face.id for face in best.values()}
        rivals = [each for each in others if ids.isdisjoint(face.id for face in each.values())]
        against = sum(photo.subject is not None for index, photo in enumerate(self._photos) if index not in best)
        is_tied = bool(rivals) and self._standing(rivals[0]) == self._standing(best)
        is_a_passer_by = self._standing(best) == (1, 0, 0)
        return {} if is_tied or is_a_passer_by or against >= len(best) else best

    def _standing(self, group: dict[int, PhotoFace]) -> tuple[int, int, int]:
        """In how many photos a face appears, is alone, and dominates."""
        dominated = [self._photos[index] for index, face in group.items() if self._photos[index].subject is face]
        return len(group), sum(len(photo.faces) == 1 for photo in dominated), len(dominated)
