"""Where a picture has changed, found on a small copy of its brightness."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np

from eigenwatch.common.types import Pixels, Polygon
from eigenwatch.vision.area import area_mask

Rectangle: TypeAlias = tuple[int, int, int, int]
"""Left, top, right and bottom."""

CELLS = 240  # along the longer side
LEAST_CHANGE, MOST_NOISE = 10, 25  # grey levels
REACH = 3  # cells within which two changes are one thing
MARGIN = 2  # more cells, so that a face at the edge of a change is whole
LEAST_CELLS = 4
LEAST_SIDE = 5  # cells; the smallest face that is searched for is as tall
LIVELY_CELLS = 7  # in both directions: more than a line of a camera's clock, less than a head
MOST_REGIONS = 12


@dataclass(frozen=True)
class Movement:
    rectangles: list[Rectangle]
    lively: list[Rectangle]
    """Where something as large as a person moved."""
    cells: Pixels


class Motion:
    """Compares with what was last seen in each place, so that slow movement adds up."""

    def __init__(self, zones: Sequence[Polygon] = (), masks: Sequence[Polygon] = ()) -> None:
        self._zones, self._masks = zones, masks
        self._seen: Pixels = np.zeros((0, 0), np.uint8)
        self._area = self._rest = self._seen

    def compare(self, luma: Pixels, *, everywhere: bool = False) -> Movement:
        """Remembers nothing: `accept` does."""
        cells = _shrink(luma)
        if cells.shape != self._area.shape:
            self._area = area_mask(cells.shape, self._zones, self._masks)
        if cells.shape != self._seen.shape:
            return Movement([self._whole()], [self._whole()], cells)
        found = self._differences(cells, self._seen)
        lively = merged([_grown(blob, cells.shape) for blob in found if _is_lively(blob)])
        rectangles = [self._whole()] if everywhere else merged([_grown(blob, cells.shape) for blob in found])
        return Movement(rectangles, lively, cells)

    def accept(self, change: Movement) -> None:
        if is_first := change.cells.shape != self._seen.shape:
            self._seen = change.cells.copy()
        for left, top, right, bottom in change.rectangles:
            self._seen[top:bottom, left:right] = change.cells[top:bottom, left:right]
        if is_first or not change.lively:
            self._rest = self._seen.copy()

    def is_at_rest(self) -> bool:
        """Whether the picture is again what it was when it was last still, so that whatever moved has gone."""
        return not any(map(_is_lively, self._differences(self._seen, self._rest)))

    def _differences(self, cells: Pixels, before: Pixels) -> list[Rectangle]:
        difference = cv2.absdiff(cells, before)
        noise = cv2.mean(cv2.threshold(difference, 8, 0, cv2.THRESH_TRUNC)[1])[0]
        threshold = min(MOST_NOISE, max(LEAST_CHANGE, 4 * noise))
        changed = cv2.threshold(difference, threshold, 255, cv2.THRESH_BINARY)[1] & self._area
        return _blobs(changed) if cv2.countNonZero(changed) >= LEAST_CELLS else []

    def _whole(self) -> Rectangle:
        left, top, width, height = cv2.boundingRect(self._area)
        return _grown((left, top, left + width, top + height), self._area.shape)


def _shrink(luma: Pixels) -> Pixels:
    """Each cell is the mean of at most 4 x 4 of its pixels: enough to calm noise, without reading them all."""
    scale = min(1.0, CELLS / max(luma.shape))
    width, height = max(1, round(luma.shape[1] * scale)), max(1, round(luma.shape[0] * scale))
    double = cv2.resize(luma, (2 * width, 2 * height), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)


def _blobs(changed: Pixels) -> list[Rectangle]:
    joined = cv2.dilate(changed, np.ones((2 * REACH + 1,) * 2, np.uint8))
    blobs = []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        if cv2.countNonZero(inside := changed[y : y + height, x : x + width]) >= LEAST_CELLS:
            left, top, width, height = cv2.boundingRect(inside)
            if max(width, height) >= LEAST_SIDE:
                blobs.append((x + left, y + top, x + left + width, y + top + height))
    return blobs


def _is_lively(blob: Rectangle) -> bool:
    left, top, right, bottom = blob
    return min(right - left, bottom - top) >= LIVELY_CELLS


def _grown(rectangle: Rectangle, shape: tuple[int, ...]) -> Rectangle:
    left, top, right, bottom = rectangle
    by = REACH + MARGIN
    return max(0, left - by), max(0, top - by), min(shape[1], right + by), min(shape[0], bottom + by)


def merged(rectangles: Sequence[Rectangle]) -> list[Rectangle]:
    """The fewest rectangles that cover these and do not overlap. Rain becomes one."""
    apart: list[Rectangle] = []
    for rectangle in rectangles:
        while touching := [other for other in apart if overlap(rectangle, other)]:
            apart = [other for other in apart if other not in touching]
            rectangle = _around([rectangle, *touching])
        apart.append(rectangle)
    return apart if len(apart) <= MOST_REGIONS else [_around(apart)]


def pace(before: Sequence[Rectangle], after: Sequence[Rectangle]) -> float:
    """The farthest that any rectangle went, in its own size. One that only grew or shrank did not go anywhere."""

    def shift(old: Rectangle, new: Rectangle) -> float:
        left, top, right, bottom = (now - then for then, now in zip(old, new, strict=True))
        # A change spans both where something was and where it is, so only its leading edge need move.
        across = abs(max(-left, 0) - max(right, 0)) / (old[2] - old[0])
        # Somebody who approaches grows downwards, so here both edges must.
        down = min(abs(top), abs(bottom)) / (new[3] - new[1]) if top * bottom > 0 else 0
        return max(across, down)

    return max((shift(old, new) for old in before for new in after if overlap(old, new)), default=0)


def overlap(one: Rectangle, other: Rectangle) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _around(rectangles: Sequence[Rectangle]) -> Rectangle:
    lefts, tops, rights, bottoms = zip(*rectangles, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)
