"""What a model is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from eigenwatch.looks import Look

Origin = Literal["enrolled", "confirmed", "learned", "rejected"]


@dataclass(frozen=True, slots=True)
class Sample:
    """A face and what is known of who it is."""

    id: str
    """A sample that came from a visit has that visit's id."""
    person: str
    look: Look
    origin: Origin
    """`confirmed` is an operator's "yes"; `rejected` is their "not this person"."""


@dataclass(frozen=True, slots=True)
class Sighting:
    """An unlabelled visit, or a face in an unlabelled photo."""

    id: str
    looks: Sequence[Look]
    """One to three, the best first."""
    time: float = 0
    moving: bool = True
    beside: Sequence[str] = ()
    """Sightings that shared a frame with this one, and so are other people."""
