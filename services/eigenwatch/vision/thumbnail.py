"""A tiny copy of an aligned face, which tells cheaply whether the picture has changed."""

import cv2

from eigenwatch.common.types import Floats, Pixels
from eigenwatch.vision.features import unit

UNCHANGED = 0.08  # the difference that noise, compression and alignment stay below


def thumbnail(crop: Pixels) -> Floats:
    """Without the crop's brightness and shading."""
    small = cv2.resize(crop[16:, 20:92], (12, 16), interpolation=cv2.INTER_AREA).astype("f4")
    return unit(small - cv2.blur(small, (7, 7)))


def difference(one: Floats, other: Floats) -> float:
    """0 for the same picture, and about 0.7 for two people."""
    return 1 - float(one @ other)
