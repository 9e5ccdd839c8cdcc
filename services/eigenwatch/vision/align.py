"""Five-point alignment to the 112 x 112 crop that every encoder takes."""

import math

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels
from eigenwatch.vision.detection import resized

CROP_SIDE = 112
# Where SFace and the ArcFace family were trained to find the landmarks.
LANDMARKS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)


def similarity(source: Floats, target: Floats) -> Floats:
    """The 2 x 3 rotation, scale and shift that best takes one set of points to the other."""
    # Plain numbers: for five points numpy's overhead is most of the time.
    start, end = ([complex(x, y) for x, y in points.tolist()] for points in (source, target))
    start_mean, end_mean = sum(start) / len(start), sum(end) / len(end)
    spread = sum(abs(point - start_mean) ** 2 for point in start)
    turn = sum((a - start_mean).conjugate() * b for a, b in zip(start, end, strict=True)) / max(spread, 1e-9)
    shift = end_mean - turn * start_mean
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def tilt(landmarks: Floats) -> float:
    """How far the face leans, in radians."""
    matrix = similarity(LANDMARKS, landmarks)
    return math.atan2(matrix[1, 0], matrix[0, 0])


def transformed(points: Floats, matrix: Floats) -> Floats:
    result: Floats = points @ matrix[:, :2].T + matrix[:, 2]
    return result


def warped(pixels: Pixels, matrix: Floats, side: int) -> Pixels:
    """A square cut through `matrix`, averaged rather than sampled when the face is large."""
    scale = float(np.hypot(*matrix[0, :2]))
    if 0 < scale < 0.5:
        corners = transformed(np.array([[0, 0], [side, 0], [0, side], [side, side]]), cv2.invertAffineTransform(matrix))
        size = np.array(pixels.shape[1::-1])
        left, top = start = np.clip(corners.min(0), 0, size - 1).astype(int)
        right, bottom = np.clip(corners.max(0), start + 1, size).astype(int)
        shrink = 2 ** int(np.log2(1 / scale))
        pixels = resized(pixels[top:bottom, left:right], 1 / shrink)
        matrix = np.column_stack([matrix[:, :2] * shrink, transformed(start + (shrink - 1) / 2, matrix)])
    return cv2.warpAffine(pixels, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)


def align(pixels: Pixels, landmarks: Floats) -> Pixels:
    return warped(pixels, similarity(landmarks, LANDMARKS), CROP_SIDE)
