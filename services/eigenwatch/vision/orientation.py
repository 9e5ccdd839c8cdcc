"""Which way up a picture is, going by its faces."""

import numpy as np

from eigenwatch.common.types import Box, Pixels
from eigenwatch.vision.align import tilt
from eigenwatch.vision.detection import Detection, Detector, distinct

FACES_ACROSS = 16
SMALLEST_FACE = 16
MOST_TILT = np.radians(25)
PLAINLY = 0.06  # more confident than sure, which a face that is the wrong way up is not


def find_turn(detector: Detector, pixels: Pixels, turned: int = 0) -> tuple[int, Box] | None:
    """The clockwise quarter turns that a face needs, counting the `turned` that the picture has had, and its box.

    Where faces disagree, one that needed none is believed.
    """
    smallest = max(SMALLEST_FACE, max(pixels.shape[:2]) / FACES_ACROSS)
    if min(pixels.shape[:2]) < smallest:
        return None
    faces: list[tuple[int, Detection]] = []
    for turns in range(4):
        more = (turns - turned) % 4
        picture = np.ascontiguousarray(np.rot90(pixels, -more))
        for face in detector.find(picture, smallest):
            if face.confidence >= detector.sure and abs(tilt(face.landmarks)) < MOST_TILT:
                box = turned_back(face.box, -more % 4, picture.shape[1], picture.shape[0])
                if not turns and face.confidence >= detector.sure + PLAINLY:
                    return 0, box
                faces.append((turns, Detection(box, face.landmarks, face.confidence)))
    best = distinct(face for _, face in faces)
    found = [(turns, face.box) for face in best for turns, each in faces if each is face]
    return min(found, key=lambda each: each[0] != 0, default=None)


def turned_back(box: Box, turns: int, width: float, height: float) -> Box:
    """Where a box in a picture of this size was before `np.rot90` gave it so many turns."""
    x, y, w, h = box
    for _ in range(turns):
        x, y, w, h, height, width = height - y - h, x, h, w, width, height
    return x, y, w, h
