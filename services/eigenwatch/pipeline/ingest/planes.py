"""A decoded frame, whose colour is converted only where it is needed."""

from functools import cached_property
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import ColorRange

from eigenwatch.common.types import Pixels
from eigenwatch.vision.motion import Rectangle


class Planes:
    def __init__(self, frame: Any, turns: int) -> None:
        self.time: float = frame.pts / 1e6
        self._frame, self._turns = frame, turns
        self._is_full_range = frame.format.name.startswith("yuvj") or (
            frame.format.name.startswith("yuv") and frame.color_range == ColorRange.JPEG
        )

    @cached_property
    def _planes(self) -> list[Pixels]:
        frame = self._frame
        if frame.format.name not in ("yuv420p", "yuvj420p"):
            target = ColorRange.JPEG if self._is_full_range else ColorRange.MPEG
            frame = frame.reformat(format="yuv420p", dst_color_range=target, threads=1)
        width, height = frame.width & ~1, frame.height & ~1
        planes = [
            np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)[: height // step, : width // step]
            for plane, step in zip(frame.planes, (1, 2, 2), strict=True)
        ]
        if self._turns:
            rotation = (cv2.ROTATE_90_COUNTERCLOCKWISE, cv2.ROTATE_180, cv2.ROTATE_90_CLOCKWISE)[self._turns - 1]
            return [cv2.rotate(plane, rotation) for plane in planes]
        return planes

    @property
    def luma(self) -> Pixels:
        return self._planes[0]

    @property
    def size(self) -> tuple[int, int]:
        return self.luma.shape[1], self.luma.shape[0]

    def colour(self, rectangle: Rectangle | None = None) -> Pixels:
        """The rectangle's edges must be even."""
        left, top, right, bottom = rectangle or (0, 0, *self.size)
        halved = np.s_[top // 2 : bottom // 2, left // 2 : right // 2]
        return self._bgr(self.luma[top:bottom, left:right], [plane[halved] for plane in self._planes[1:]])

    def preview(self, side: int) -> Pixels:
        scale = min(1, side / max(self.size))
        width, height = (max(1, round(length * scale / 2)) for length in self.size)
        luma = cv2.resize(self.luma, (2 * width, 2 * height))
        return self._bgr(luma, [cv2.resize(plane, (width, height)) for plane in self._planes[1:]])

    def _bgr(self, luma: Pixels, chroma: list[Pixels]) -> Pixels:
        pairs: Pixels = cv2.merge(chroma)
        if self._is_full_range:  # OpenCV expects television levels
            luma = cv2.convertScaleAbs(luma, alpha=219 / 255, beta=16)
            pairs = cv2.convertScaleAbs(pairs, alpha=224 / 255, beta=128 * 31 / 255)
        return cv2.cvtColorTwoPlane(luma, pairs, cv2.COLOR_YUV2BGR_NV12)
