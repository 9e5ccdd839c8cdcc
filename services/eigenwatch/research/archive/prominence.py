"""Which face a photograph is of, as far as its framing tells."""

import math

from eigenwatch.common.types import Box
from eigenwatch.vision.detection import centre
from eigenwatch.vision.photos import Photo


def prominence(box: Box, photo: Photo) -> float:
    """The face's share of the photo's width, fading to nothing from the middle to a corner."""
    height, width = (side * photo.scale for side in photo.pixels.shape[:2])
    off_centre = math.dist(centre(box), (width / 2, height / 2)) / math.hypot(width / 2, height / 2)
    return float(box[2] / width * max(0.05, 1 - off_centre))
