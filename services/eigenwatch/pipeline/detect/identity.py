"""Noticing that a track has jumped to somebody else, without encoding every frame."""

import math
from typing import Literal

import cv2
import numpy as np

from eigenwatch.common.types import Floats
from eigenwatch.messages import Crop
from eigenwatch.pipeline.detect.face_track import GOOD, FaceTrack, crop_quality
from eigenwatch.vision.detection import centre
from eigenwatch.vision.features import Encoder, features_of, unit
from eigenwatch.vision.stack import Stack
from eigenwatch.vision.tracker import LONGEST_GAP

# One minus the correlation of two thumbnails. Above the first the encoder is asked, if the track is steady;
# above the second it always is.
SUSPICIOUS = (0.08, 0.25)
FAINT, CLEARER = 0.25, 1.5  # below this quality, a crop so many times as good differs for that reason alone


def _appearance(crop: Crop) -> Floats:
    thumbnail = cv2.resize(crop.picture.pixels[16:, 20:92], (12, 16), interpolation=cv2.INTER_AREA).astype("f4")
    return unit(thumbnail - cv2.blur(thumbnail, (7, 7)))


def admit(stack: Stack, following: FaceTrack, crop: Crop, time: float) -> Crop | None:
    """Gives the crop to the track. If the track is now somebody else, returns their first crop instead."""
    is_sure = crop.traits.confidence >= stack.detector.sure
    following.sure_looks += is_sure  # a face was there, whoever's it turns out to be
    if crop_quality(crop) < GOOD / 2 or not is_sure:  # too poor to tell people apart
        if following.appearance is None:
            following.keep(crop)
        return None
    appearance, doubt = _appearance(crop), following.doubt
    change = 0 if following.appearance is None else 1 - float(appearance @ following.appearance)
    if change > np.clip(3 * following.usual_change, *SUSPICIOUS) and not _outshines(crop, following.crops[0]):
        verdict = _compare(stack.encoder, following.crops[0], doubt, crop) if doubt else "unsure"
        if doubt and verdict == "someone else" and not _began_badly(following, doubt):
            return doubt
        if verdict == "unsure":
            following.doubt, following.doubt_at = crop, time
            return None
    following.usual_change += (change - following.usual_change) / 3 if change else 0
    following.doubt, following.appearance, following.trusted_at = None, appearance, time
    following.keep(crop)
    return None


def settle(stack: Stack, following: FaceTrack) -> None:
    """At a track's end, no later crop can clear a doubtful one. It is often the largest, so the encoder is asked."""
    doubt, best = following.doubt, following.crops[0]
    if doubt and crop_quality(doubt) > crop_quality(best):
        apart = 1 - unit(features_of(stack.encoder, best.picture)) @ unit(features_of(stack.encoder, doubt.picture))
        if apart <= _allowed(stack.encoder, best, doubt):
            following.keep(doubt)


def _began_badly(following: FaceTrack, doubt: Crop) -> bool:
    """One look that the very next ones contradict, in the same spot, was badly aligned rather than somebody else."""
    first, *others = following.crops
    is_next = following.doubt_at - following.trusted_at <= LONGEST_GAP
    return not others and is_next and math.dist(centre(first.box), centre(doubt.box)) < 0.75 * first.box[2]


def _outshines(crop: Crop, best: Crop) -> bool:
    return crop_quality(best) < min(FAINT, crop_quality(crop) / CLEARER)


def _allowed(encoder: Encoder, *crops: Crop) -> float:
    """How far apart looks at one person may be. Noise also changes a vector."""
    return (1 - encoder.same_track) * float(np.interp(min(map(crop_quality, crops)), (0.25, 0.45), (1.4, 1)))


def _compare(encoder: Encoder, best: Crop, doubt: Crop, crop: Crop) -> Literal["same", "unsure", "someone else"]:
    """Both new crops must differ from the track, and by much more than they differ from each other."""
    allowed = _allowed(encoder, best, doubt, crop)
    old, new = unit(features_of(encoder, best.picture)), unit(features_of(encoder, crop.picture))
    if 1 - old @ new <= allowed:
        return "same"
    between = unit(features_of(encoder, doubt.picture))
    apart = 1 - max(old @ new, old @ between)
    if apart <= allowed:
        return "unsure"  # the change came one crop later than the doubt
    return "someone else" if apart > 1.8 * (1 - new @ between) else "same"
