"""Comparing single faces with each other, outside the gallery."""

from collections.abc import Sequence

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.model import Model


class Likeness:
    """Some faces, ready to be scored against any others."""

    def __init__(self, model: Model, faces: Sequence[Embedding]) -> None:
        self._space = model.space(len(faces[0].vector))
        self._probes = self._space.faces([(face,) for face in faces]).probes()
        self.same_person = self._space.same_person
        """The score from which two faces are very likely one person."""

    def to(self, others: Sequence[Embedding]) -> Floats:
        """Each face's best score against them, in standard deviations above what two different people score."""
        templates = self._space.templates(self._space.faces([(other,) for other in others]))
        best: Floats = (self._probes @ templates.T).max(axis=1)
        return best
