"""What a model is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from eigenwatch.common.types import Embedding
from eigenwatch.learning.self_training import Ints

Origin = Literal["enrolled", "confirmed", "learned", "rejected"]
VOUCHED = ("enrolled", "confirmed")


@dataclass(frozen=True, slots=True)
class Sample:
    """A face and what is known of who it is."""

    id: str
    """A sample that came from a visit has that visit's id."""
    person: str
    embedding: Embedding
    origin: Origin
    """`confirmed` is an operator's "yes"; `rejected` is their "not this person"."""


@dataclass(frozen=True, slots=True)
class UnlabelledVisit:
    """An unlabelled visit, or a face in an unlabelled photo."""

    id: str
    embeddings: Sequence[Embedding]
    """The best first."""
    time: float = 0
    moving: bool = True
    beside: Sequence[str] = ()
    """Visits that shared a frame with this one, and so are other people."""


class Rulings:
    """What the samples already settle about visits."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._settled = {sample.id for sample in vouched(samples)}
        self._rejected = {(sample.id, sample.person) for sample in samples if sample.origin == "rejected"}
        self._learned = {sample.id: sample.person for sample in samples if sample.origin == "learned"}

    def allow(self, visit: str, person: str) -> bool:
        """Whether the visit may be a learned sample of this person. One that changes hands is doubtful."""
        overruled = visit in self._settled or (visit, person) in self._rejected
        return not overruled and self._learned.get(visit, person) == person


def vouched(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.origin in VOUCHED]


def from_operator(samples: Sequence[Sample]) -> list[Sample]:
    return [sample for sample in samples if sample.origin != "learned"]


def usable(samples: Sequence[Sample]) -> tuple[list[str], list[Sample]]:
    """The people with an enrolled or confirmed photo, and their samples without those that were overruled."""
    people, rulings = {sample.person for sample in vouched(samples)}, Rulings(samples)
    standing = [
        sample
        for sample in samples
        if sample.person in people and (sample.origin != "learned" or rulings.allow(sample.id, sample.person))
    ]
    return sorted(people), sorted(standing, key=lambda sample: face_order(sample.embedding))


def face_order(embedding: Embedding) -> float:
    """A key to sort by that owes nothing to random ids, so that the same photos always give the same model."""
    return float(embedding.vector[len(embedding.vector) // 2])


def side_by_side(visits: Sequence[UnlabelledVisit]) -> Ints:
    """The pairs of rows that shared a frame, each once."""
    row_of = {visit.id: row for row, visit in enumerate(visits)}
    pairs = {
        (min(row, row_of[other]), max(row, row_of[other]))
        for row, visit in enumerate(visits)
        for other in visit.beside
        if row_of.get(other, row) != row
    }
    return np.array(sorted(pairs), int).reshape(-1, 2)
