"""`gradient` features: pooled edge orientations, which need no weights."""

import cv2
import numpy as np

from eigenwatch.looks import Floats, Pixels
from eigenwatch.vision.features import Encoder, unit

ORIENTATIONS = 8
CELL = 4
SIDE = 48


def gradient_features(grey: Pixels) -> Floats:
    """Of a tightly cropped grey face of any size."""
    root = np.sqrt(cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32))
    size, angle = cv2.cartToPolar(cv2.Sobel(root, -1, 1, 0, ksize=1), cv2.Sobel(root, -1, 0, 1, ksize=1))
    away = np.abs(angle[..., None] * (ORIENTATIONS / (2 * np.pi)) - np.arange(ORIENTATIONS, dtype=np.float32))
    votes = size[..., None] * np.maximum(0, 1 - np.minimum(away, ORIENTATIONS - away))
    cells = cv2.GaussianBlur(votes, (0, 0), CELL / 2)[CELL // 2 :: CELL, CELL // 2 :: CELL]
    energy = np.sqrt(cv2.blur(np.square(cells).sum(2), (3, 3)))
    return unit(np.sqrt(cells / (energy[..., None] + 1e-3)))


class Gradient(Encoder):
    fingerprint = "gradient:1"
    same_track = 0.85

    def encode(self, crop: Pixels) -> Floats:
        return gradient_features(cv2.cvtColor(crop[16:, 12:100], cv2.COLOR_BGR2GRAY))
