"""A detected face, and what every detector offers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from eigenwatch.common.types import Box, Floats, Pixels


@dataclass(frozen=True, slots=True)
class Detection:
    box: Box
    landmarks: Floats
    """Five (x, y) rows: the eyes, the nose and the corners of the mouth, left of the picture first."""
    confidence: float

    def moved(self, scale: float, x: float = 0, y: float = 0) -> "Detection":
        """The same face in a picture `scale` times as large, in which this one starts at (x, y)."""
        left, top, width, height = self.box
        box = (left * scale + x, top * scale + y, width * scale, height * scale)
        return Detection(box, self.landmarks * scale + (x, y), self.confidence)


class Detector(Protocol):
    """Safe to share between threads."""

    sure: float
    """The confidence above which a detection is hardly ever something else."""

    def find(self, pixels: Pixels, smallest: float) -> list[Detection]:
        """Faces at least `smallest` pixels wide. The cost falls with its square."""

    def refine(self, pixels: Pixels, face: Detection) -> Detection:
        """The face with its landmarks placed as well as this detector can."""


def centre(box: Box) -> tuple[float, float]:
    return box[0] + box[2] / 2, box[1] + box[3] / 2


def share_inside(box: Box, other: Box) -> float:
    """How much of `box` lies within `other`, 0 to 1."""
    width = min(box[0] + box[2], other[0] + other[2]) - max(box[0], other[0])
    height = min(box[1] + box[3], other[1] + other[3]) - max(box[1], other[1])
    return max(0.0, width) * max(0.0, height) / (box[2] * box[3])


def same_face(box: Box, other: Box) -> bool:
    return max(share_inside(box, other), share_inside(other, box)) > 0.5


def distinct(faces: Iterable[Detection]) -> list[Detection]:
    """The most confident detection of each face, most confident first."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.confidence):
        if not any(same_face(face.box, other.box) for other in kept):
            kept.append(face)
    return kept


def resized(pixels: Pixels, scale: float) -> Pixels:
    """Halves first: linear sampling alone aliases, and area sampling is slow at odd ratios."""
    while scale <= 0.5 and min(pixels.shape[:2]) >= 2:
        even = pixels[: pixels.shape[0] & ~1, : pixels.shape[1] & ~1]
        pixels, scale = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), scale * 2
    if scale == 1:
        return pixels
    width, height = np.maximum(1, np.round(np.array(pixels.shape[1::-1]) * scale)).astype(int)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR)
