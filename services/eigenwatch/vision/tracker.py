"""Where a face is going, and how well a box fits that. It knows nothing of cameras, detectors or clocks.

Distances are in face sizes, and growth is the logarithm of a ratio of sizes. The spreads are those of people who
walk through a real doorway, seen three to five times a second.
"""

import math
from typing import TypeAlias

import msgspec

from eigenwatch.common.types import Box
from eigenwatch.vision.detection import centre

Axes: TypeAlias = tuple[float, float, float]
"""Across, down and growth."""

JITTER = 0.12, 0.12, 0.07  # of a detector's boxes
WANDER = 0.7, 0.6, 0.18  # a second, from where the last velocity leads
SPEED = 3.0, 1.3, 0.35  # a second, of a face whose velocity is not known yet
FARTHEST_AHEAD = 1.5  # seconds of the last velocity; somebody who is hidden for longer has often stopped
NEWCOMER = 4.3  # log odds that put a box's density on the scale of a new face's, which may turn up anywhere in view
MISSED = 2.5  # log odds: most faces that are missed have left
LONGEST_GAP = 0.7  # seconds between two sampled frames of something that moves
IN_PLACE = 0.15  # a detector's jitter stays below this


class Track(msgspec.Struct):
    """Stillness never ends a track: only searching where it was, and not finding it, does."""

    box: Box
    first_box: Box
    start: float
    seen: float
    end: float
    """When it was last there."""
    missed: float | None = None
    """Since when it has been searched for in vain."""
    velocity: Axes | None = None

    @classmethod
    def begin(cls, box: Box, time: float, gap: float = 0) -> "Track":
        """`gap` is the time since the frame before."""
        return cls(box, box, time - _halfway(gap), time, time)

    def expected(self, time: float) -> Box:
        across, down, growth = self._travel(time)
        (x, y), size = centre(self.box), _size(self.box)
        width, height = (side * math.exp(growth) for side in self.box[2:])
        return x + across * size - width / 2, y + down * size - height / 2, width, height

    def odds(self, box: Box, time: float) -> float:
        """The log odds that the box is this face, and not a new one."""
        elapsed = time - (self.end if self.missed is None else self.seen)
        reach = min(elapsed, math.sqrt(elapsed))
        rates = SPEED if self.velocity is None else [w + abs(v) / 6 for w, v in zip(WANDER, self.velocity, strict=True)]
        spreads = [jitter + rate * reach for jitter, rate in zip(JITTER, rates, strict=True)]
        errors = zip(offset(self.box, box), self._travel(time), spreads, strict=True)
        squared = sum(((went - predicted) / spread) ** 2 for went, predicted, spread in errors)
        # Student's t with four degrees of freedom: people stop and turn more often than a normal curve allows.
        density = -3.5 * math.log1p(squared / 4) - math.log(math.prod(spreads))
        return density + NEWCOMER - MISSED * min(1, 0 if self.missed is None else time - self.missed)

    def extend(self, other: "Track") -> None:
        """Takes in a piece of the same face that began later."""
        if other.seen > self.seen:
            across, down, growth = (each / (other.seen - self.seen) for each in offset(self.box, other.box))
            self.velocity = other.velocity or _smoothed(self.velocity, (across, down, growth))
            self.box, self.seen, self.end, self.missed = other.box, other.seen, other.end, other.missed

    def scale(self, across: float, down: float) -> None:
        self.box, self.first_box = (
            (x * across, y * down, width * across, height * down) for x, y, width, height in (self.box, self.first_box)
        )

    def stay(self, time: float) -> None:
        """Nothing says that it has gone."""
        if self.missed is None:
            self.end = time

    def miss(self, time: float) -> None:
        if self.missed is None:
            self.missed = time
            self.end += _halfway(time - self.end)

    def _travel(self, time: float) -> Axes:
        if self.velocity is None or (self.missed is None and self.end > self.seen):  # it has stood still since
            return 0, 0, 0
        ahead = FARTHEST_AHEAD * math.tanh((time - self.seen) / FARTHEST_AHEAD)
        return self.velocity[0] * ahead, self.velocity[1] * ahead, self.velocity[2] * ahead


def offset(box: Box, other: Box) -> Axes:
    (x, y), (other_x, other_y), size, other_size = centre(box), centre(other), _size(box), _size(other)
    return 2 * (other_x - x) / (size + other_size), 2 * (other_y - y) / (size + other_size), math.log(other_size / size)


def distance(box: Box, other: Box) -> float:
    """Coming nearer counts too: a face that doubles has come about as far as one that moves by two sizes."""
    across, down, growth = offset(box, other)
    return math.hypot(across, down, 3 * growth)


def is_in_place(box: Box, other: Box) -> bool:
    across, down, growth = offset(box, other)
    return math.hypot(across, down) <= IN_PLACE and abs(growth) <= 2 * IN_PLACE


def _size(box: Box) -> float:
    return math.sqrt(box[2] * box[3])


def _smoothed(old: Axes | None, new: Axes) -> Axes:
    """A head bobs and a box jitters, so one step alone overshoots."""
    across, down, growth = (then + 0.7 * (now - then) for then, now in zip(old or new, new, strict=True))
    return across, down, growth


def _halfway(gap: float) -> float:
    """Somebody who came or went between two frames most likely did so in the middle. A long gap was a still one."""
    return min(gap, LONGEST_GAP) / 2
