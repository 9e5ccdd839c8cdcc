"""A small grey copy of a camera's view, kept from its moving regions, to tell a face that left from a hidden one."""

import cv2
import msgspec
import numpy as np

from eigenwatch.common.types import Box, Floats
from eigenwatch.messages import Frame

CELLS = 96  # along the longer side; a few across a face are enough


class Backdrop(msgspec.Struct):
    size: tuple[int, int]
    cells: bytearray

    @classmethod
    def blank(cls, size: tuple[int, int]) -> "Backdrop":
        return cls(size, bytearray(CELLS * CELLS))

    def paint(self, frame: Frame) -> float:
        """Returns the share of the view that the frame's regions cover."""
        step, covered = self._step, 0
        for region in frame.regions:
            x, y = -region.left % step, -region.top % step
            green = region.picture.pixels[y::step, x::step, 1]
            top, left = (region.top + y) // step, (region.left + x) // step
            self._grid[top : top + green.shape[0], left : left + green.shape[1]] = green
            covered += green.size * step**2
        return covered / (self.size[0] * self.size[1])

    def patch(self, box: Box) -> Floats:
        left, top, right, bottom = (
            min(max(0, int(edge / self._step)), CELLS - 1) for edge in (*box[:2], box[0] + box[2], box[1] + box[3])
        )
        return self._grid[top : bottom + 1, left : right + 1].astype(np.float32).ravel()

    @property
    def _step(self) -> int:
        return max(1, -(-max(self.size) // CELLS))

    @property
    def _grid(self) -> Floats:
        return np.frombuffer(self.cells, np.uint8).reshape(CELLS, CELLS)


def is_restored(before: Floats, with_face: Floats, now: Floats) -> bool:
    """Whether a patch is again what it was before a face came there."""
    return cv2.norm(now, before, cv2.NORM_L1) < cv2.norm(with_face, before, cv2.NORM_L1) / 3
