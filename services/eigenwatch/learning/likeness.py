"""Comparing single faces with each other, outside the gallery."""

from collections.abc import Sequence

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.model import Model


class Likeness:
    """Some faces, ready to be scored against any others."""

    def __init__(self, model: Model, faces: Sequence[Embedding]) -> None:
        self._space = model.space(len(faces[0].vector))
        self._faces = self._space.singles(faces)
        self.same_person = self._space.same_person
        """The score from which two faces are very likely one person."""

    def to(self, others: Sequence[Embedding]) -> Floats:
        """Each face's best score against them, in standard deviations above what two different people score."""
        best: Floats = self._space.scores(self._faces, self._space.singles(others)).max(axis=1)
        return best
