"""`pixels` features, as Roli and Marcialis prepared their faces."""

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels

SIDE = 40


def pixel_features(grey: Pixels) -> Floats:
    """Of a tightly cropped grey face of any size: stretched, equalised and 40 x 40, from 0 to 1."""
    stretched = cv2.normalize(grey, np.empty_like(grey), 0, 255, cv2.NORM_MINMAX)
    equalised = cv2.equalizeHist(stretched)
    while min(equalised.shape) >= 4 * SIDE:
        equalised = cv2.pyrDown(equalised)
    # Bicubic: averaging would blur the fine detail that a change of light leaves alone.
    small = cv2.resize(equalised, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    return small.ravel() / np.float32(255)
