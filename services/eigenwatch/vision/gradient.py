"""`gradient` features: pooled edge orientations, which need no weights."""

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels
from eigenwatch.vision.features import Encoder, unit

ORIENTATIONS = 16
CELL = 4
COLUMNS, ROWS = 14, 16
FACE_IN_CROP = np.s_[8:108, 16:96]  # any wider takes in the wall, which everyone at one camera shares
MIRRORED = (ORIENTATIONS // 2 - np.arange(ORIENTATIONS)) % ORIENTATIONS


def gradient_features(grey: Pixels) -> Floats:
    """Of a tightly cropped grey face of any size. A face and its mirror image give the same vector."""
    small = cv2.resize(grey, (COLUMNS * CELL, ROWS * CELL), interpolation=cv2.INTER_AREA)
    votes = cv2.GaussianBlur(_orientation_votes(np.sqrt(small, dtype=np.float32)), (0, 0), CELL / 2)
    cells = cv2.resize(votes, (COLUMNS, ROWS))
    energy = np.sqrt(cv2.blur(np.square(cells).sum(2), (3, 3)))
    cells = (cells / (energy[..., None] + 1e-3)) ** 0.4
    # Folding one half onto the other cancels much of a side light or a turn of the head.
    return unit((cells + cells[:, ::-1, MIRRORED])[:, : COLUMNS // 2])


def _orientation_votes(image: Floats) -> Floats:
    """Each pixel's edge strength, shared between the two nearest orientations."""
    strength, angle = cv2.cartToPolar(cv2.Sobel(image, -1, 1, 0, ksize=1), cv2.Sobel(image, -1, 0, 1, ksize=1))
    position = angle.ravel() * np.float32(ORIENTATIONS / (2 * np.pi))
    lower, pixel = position.astype(int), np.arange(position.size)
    upper_vote = strength.ravel() * (position - lower)
    votes = np.zeros((position.size, ORIENTATIONS), np.float32)
    votes[pixel, lower % ORIENTATIONS] = strength.ravel() - upper_vote
    votes[pixel, (lower + 1) % ORIENTATIONS] = upper_vote
    return votes.reshape(*image.shape, ORIENTATIONS)


class Gradient(Encoder):
    unrelated, same_track = 0.868, 0.915
    most_crops = 4  # any more were kept for looking different, often covered, and only a network can discount those

    def __init__(self, fingerprint: str = "gradient:3") -> None:
        self.fingerprint = fingerprint

    def features(self, crop: Pixels) -> Floats:
        return gradient_features(cv2.cvtColor(crop[FACE_IN_CROP], cv2.COLOR_BGR2GRAY))
