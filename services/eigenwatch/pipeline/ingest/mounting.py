"""Which way up a camera is mounted, as far as the faces that it has seen can tell."""

import math
from collections import Counter

import msgspec

SAME_PLACE = 0.1  # of the frame
SAME_SIZE = 1.25  # times as wide


class Sighting(msgspec.Struct, frozen=True):
    """A face that moved, the same way up in several frames. Lengths are shares of the frame as it was sent."""

    turns: int
    x: float
    y: float
    width: float

    def repeats(self, other: "Sighting") -> bool:
        """As somebody on a sofa does, all day."""
        is_near = math.dist((self.x, self.y), (other.x, other.y)) < SAME_PLACE
        return self.turns == other.turns and is_near and 1 / SAME_SIZE < self.width / other.width < SAME_SIZE


class Mounting(msgspec.Struct, frozen=True):
    turns: int = 0
    """Clockwise quarter turns that make its picture upright."""
    is_sure: bool = False
    against: tuple[Sighting, ...] = ()
    """What has been seen since the last face that agreed."""

    def after(self, sighting: Sighting) -> "Mounting":
        """Two sightings turn a camera and a third confirms it. Until then, one upright face turns it back."""
        if sighting.turns == self.turns or not (sighting.turns or self.is_sure):
            return Mounting(sighting.turns, is_sure=True)
        if any(sighting.repeats(each) for each in self.against):
            return self
        if sum(each.turns == sighting.turns for each in self.against) + 1 >= (3 if self.is_sure else 2):
            return Mounting(sighting.turns)
        return Mounting(self.turns, self.is_sure, (*self.against, sighting))

    @property
    def best_guess(self) -> int:
        """For when nothing more will be seen."""
        if self.turns or self.is_sure or not self.against:
            return self.turns
        return Counter(each.turns for each in self.against).most_common(1)[0][0]
