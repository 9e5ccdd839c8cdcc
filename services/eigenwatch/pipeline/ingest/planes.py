"""A decoded frame, whose colour is converted only where it is needed."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import ColorRange

from eigenwatch.common.types import Pixels
from eigenwatch.vision.motion import Rectangle

MOST_STRETCH = 4  # a pixel's shape beyond this is a broken tag
MOTION_SIDE = 960
COMBED = 1.1  # neighbouring lines differ this many times as much as lines two apart; whole pictures stay under 1
ROTATIONS = (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_COUNTERCLOCKWISE)


class Planes:
    """Whatever it gives is upright and has square pixels."""

    def __init__(self, frame: Any, turns: int = 0, pixel_aspect: float = 1) -> None:
        """`turns` are the clockwise quarter turns that make the frame upright."""
        self.time: float = frame.pts / 1e6
        self._frame, self._turns = frame, turns % 4
        self._is_full_range = frame.format.name.startswith("yuvj") or (
            frame.format.name.startswith("yuv") and frame.color_range == ColorRange.JPEG
        )
        self._stored = width, height = frame.width & ~1, frame.height & ~1
        if 1 / MOST_STRETCH <= pixel_aspect <= MOST_STRETCH and abs(pixel_aspect - 1) > 0.02:
            # The short way is stretched, so that no detail is lost.
            width, height = 2 * round(width * max(1, pixel_aspect) / 2), 2 * round(height / min(1, pixel_aspect) / 2)
        self._square = width, height
        self.size: tuple[int, int] = (height, width) if turns % 2 else (width, height)

    @cached_property
    def _planes(self) -> list[Pixels]:
        frame, (width, height) = self._frame, self._stored
        if frame.format.name not in ("yuv420p", "yuvj420p"):
            target = ColorRange.JPEG if self._is_full_range else ColorRange.MPEG
            frame = frame.reformat(format="yuv420p", dst_color_range=target, threads=1)
        return [
            np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: height // step, : width // step]
            for plane, step in zip(frame.planes, (1, 2, 2), strict=True)
        ]

    @cached_property
    def luma(self) -> Pixels:
        """For finding motion, so it may be smaller than `size`."""
        if not self._turns and self._square == self._stored:
            return self._planes[0]
        return self._upright(cv2.resize(self._planes[0], self._within(MOTION_SIDE)))

    def colour(self, rectangle: Rectangle | None = None) -> Pixels:
        """The rectangle's edges must be even."""
        (left, top, right, bottom), (width, height) = rectangle or (0, 0, *self.size), self.size
        for _ in range(self._turns):  # back, a quarter at a time
            left, top, right, bottom, width, height = top, width - right, bottom, width - left, height, width
        wanted = right - left, bottom - top
        left, right = (2 * round(x * self._stored[0] / width / 2) for x in (left, right))
        top, bottom = (2 * round(y * self._stored[1] / height / 2) for y in (top, bottom))
        luma, halved = self._planes[0][top:bottom, left:right], np.s_[top // 2 : bottom // 2, left // 2 : right // 2]
        pixels = self._bgr(luma, [plane[halved] for plane in self._planes[1:]])
        if self._frame.interlaced_frame or _is_combed(luma):
            pixels = pixels[::2]  # the other field was taken at another moment
        if pixels.shape[1::-1] != wanted:
            pixels = cv2.resize(pixels, wanted, interpolation=cv2.INTER_CUBIC)
        return self._upright(pixels)

    def preview(self, side: int) -> Pixels:
        width, height = self._within(side)
        luma = cv2.resize(self._planes[0], (width, height))
        chroma = [cv2.resize(plane, (width // 2, height // 2)) for plane in self._planes[1:]]
        return self._upright(self._bgr(luma, chroma))

    def _within(self, side: int) -> tuple[int, int]:
        scale = min(1, side / max(self._square))
        width, height = (2 * max(1, round(length * scale / 2)) for length in self._square)
        return width, height

    def _upright(self, pixels: Pixels) -> Pixels:
        return cv2.rotate(pixels, ROTATIONS[self._turns - 1]) if self._turns else pixels

    def _bgr(self, luma: Pixels, chroma: list[Pixels]) -> Pixels:
        pairs: Pixels = cv2.merge(chroma)
        if self._is_full_range:  # OpenCV expects television levels
            luma = cv2.convertScaleAbs(luma, alpha=219 / 255, beta=16)
            pairs = cv2.convertScaleAbs(pairs, alpha=224 / 255, beta=128 * 31 / 255)
        return cv2.cvtColorTwoPlane(luma, pairs, cv2.COLOR_YUV2BGR_NV12)


def _is_combed(luma: Pixels) -> bool:
    """Whether it weaves two moments together. Recorders for analogue cameras often do, and do not say so."""
    columns = np.ascontiguousarray(luma[:, :: max(1, luma.shape[1] // 24)])
    if len(columns) < 4:
        return False
    near, far = (cv2.norm(columns[:-2], other, cv2.NORM_L2SQR) for other in (columns[1:-1], columns[2:]))
    return near > COMBED * far
