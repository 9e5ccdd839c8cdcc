"""Noticing that a track has jumped to somebody else, without encoding every frame."""

import cv2

from eigenwatch.detect.following import GOOD, Following, crop_quality
from eigenwatch.looks import Floats
from eigenwatch.messages import Crop
from eigenwatch.vision.features import unit
from eigenwatch.vision.stack import Stack

ALIKE = 0.85  # correlation of two thumbnails, above which nobody has been swapped


def _appearance(crop: Crop) -> Floats:
    thumbnail = cv2.resize(crop.picture.pixels[16:, 20:92], (12, 16), interpolation=cv2.INTER_AREA).astype("f4")
    return unit(thumbnail - cv2.blur(thumbnail, (7, 7)))


def admit(stack: Stack, following: Following, crop: Crop, time: float) -> Crop | None:
    """Gives the crop to the track. If the track is now somebody else, returns their first crop instead."""
    sure = stack.detector.sure
    if crop_quality(crop) < GOOD / 2 or crop.traits.confidence < sure:  # too poor to tell people apart
        if following.appearance is None:
            following.keep(crop, sure)
        return None
    appearance, doubt = _appearance(crop), following.doubt
    is_alike = following.appearance is None or float(appearance @ following.appearance) >= ALIKE
    if not is_alike and doubt is None:
        following.doubt, following.doubt_at = crop, time
        return None
    following.doubt = None
    if not is_alike and doubt and _is_someone_else(stack, following.crops[0], doubt, crop):
        return doubt
    following.appearance, following.trusted_at = appearance, time
    following.keep(crop, sure)
    return None


def _is_someone_else(stack: Stack, best: Crop, doubt: Crop, crop: Crop) -> bool:
    """Both new crops must differ from the track, and much more than they differ from each other."""
    encode, same = stack.encoder.encode, stack.encoder.same_track
    old, new = encode(best.picture.pixels), encode(crop.picture.pixels)
    if float(old @ new) >= same:
        return False
    between = encode(doubt.picture.pixels)
    across = float(old @ (new + between)) / 2
    return across < same and 1 - across > 1.5 * (1 - float(new @ between))
