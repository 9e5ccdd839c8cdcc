"""Following boxes from frame to frame. It knows nothing of cameras, detectors or clocks."""

import math
from collections.abc import Container, Sequence

import msgspec

from eigenwatch.common.types import Box
from eigenwatch.vision.detection import centre

PATIENCE = 2.0  # seconds for which a face may be hidden
WIDTHS_A_SECOND = 10  # a brisk walk, in face widths
FARTHEST = 3.5  # face widths
MOST_GROWTH = 1.9  # between two looks
QUICK_APPROACH = 6  # times its size a second, for a face that has stayed in sight
LOOSE_FIT = 1.2  # the ratio of two boxes that a detector may draw around one face
LITTLE_GROWTH = 1.45  # against the way that a face was going, or to something that may not be a face
LONGEST_GAP = 0.7  # seconds between two looks at something that moves
MOVED = 0.15  # face widths from where it was first seen; a detector's jitter stays below


class Track(msgspec.Struct):
    """Stillness never ends a track: only looking where it was, and not finding it, does."""

    box: Box
    first_box: Box
    start: float
    seen: float
    end: float
    """When it was last there."""
    missed: float | None = None
    """Since when it has been looked for in vain."""
    velocity: tuple[float, float] = (0, 0)
    strayed: int = 0
    """Later looks in which it was away from where it began."""
    stayed: int = 0
    """And those in which it was not."""

    @classmethod
    def begin(cls, box: Box, time: float) -> "Track":
        return cls(box, box, time, time, time)

    @property
    def is_moving(self) -> bool:
        return self.strayed >= 2 or self.strayed > self.stayed

    def expected(self, time: float) -> Box:
        left, top, width, height = self.box
        ahead = time - self.seen if time - self.seen < LONGEST_GAP else 0  # after that it has probably stopped
        return left + self.velocity[0] * ahead, top + self.velocity[1] * ahead, width, height

    def hit(self, box: Box, time: float, *, doubtful: bool = False) -> None:
        """Stillness does not keep a track that was last seen doubtfully: it may have settled on the furniture."""
        (x, y), (old_x, old_y), elapsed = centre(box), centre(self.box), max(time - self.seen, 0.02)
        self.velocity = ((x - old_x) / elapsed, (y - old_y) / elapsed)
        self.box, self.seen, self.end, self.missed = box, time, time, time if doubtful else None
        in_place = is_in_place(box, self.first_box)
        self.strayed, self.stayed = self.strayed + (not in_place), self.stayed + in_place

    def stay(self, time: float) -> None:
        """Nothing says that it has gone."""
        if self.missed is None:
            self.end = time

    def miss(self, time: float) -> None:
        if self.missed is None:
            self.missed = time
            self.end += halfway(time - self.end)

    def is_lost(self, time: float) -> bool:
        return self.missed is not None and time - self.missed >= PATIENCE


def halfway(gap: float) -> float:
    """Somebody who came or went between two looks most likely did so in the middle. A long gap was a still one."""
    return min(gap, LONGEST_GAP) / 2


def is_in_place(box: Box, other: Box) -> bool:
    return math.dist(centre(box), centre(other)) <= MOVED * other[2] and abs(math.log(box[2] / other[2])) <= 2 * MOVED


def match(tracks: Sequence[Track], boxes: Sequence[Box], time: float, doubtful: Container[int] = ()) -> dict[int, int]:
    """The index of the box for each track that has one. `doubtful` boxes may not be faces.

    Greedy: a global optimum would trade a certain pair for two doubtful ones.
    """
    pairs = sorted(
        (cost, track_index, box_index)
        for track_index, track in enumerate(tracks)
        for box_index, box in enumerate(boxes)
        if (cost := _cost(track, box, time, box_index in doubtful)) is not None
    )
    matched: dict[int, int] = {}
    taken: set[int] = set()
    for _, track_index, box_index in pairs:
        if track_index not in matched and box_index not in taken:
            matched[track_index] = box_index
            taken.add(box_index)
    return matched


def _cost(track: Track, box: Box, time: float, doubtful: bool) -> float | None:
    growth, trend = math.log(box[2] / track.box[2]), math.log(track.box[2] / track.first_box[2])
    away = min(math.dist(centre(box), centre(place)) for place in (track.expected(time), track.box))
    away /= (box[2] + track.box[2]) / 2
    elapsed, in_sight = time - track.end, track.missed is None
    most = max(MOST_GROWTH, LOOSE_FIT * QUICK_APPROACH ** min(LONGEST_GAP, elapsed) if in_sight else 0)
    if doubtful or (growth * trend < 0 and abs(trend) > 2 * MOVED):
        most = LITTLE_GROWTH
    if abs(growth) > math.log(most) or away > min(FARTHEST, 1 + WIDTHS_A_SECOND * elapsed):
        return None
    # A face that was just there has the first claim, and a sure face the first choice.
    return away + 2 * abs(growth) + 3 * (not in_sight) + doubtful
