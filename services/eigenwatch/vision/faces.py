"""Finding and aligning the faces in a photograph."""

from dataclasses import dataclass

import cv2
import numpy as np

from eigenwatch.common.types import Box, Pixels, Traits
from eigenwatch.vision.align import align
from eigenwatch.vision.detection import Detection, Detector, distinct
from eigenwatch.vision.orientation import turned_back
from eigenwatch.vision.traits import denoised, measure

MAX_FACES = 100
"""In one photo or frame. The most confident are kept."""
CLEARLY = 0.04  # more confident


@dataclass(frozen=True)
class Face:
    box: Box
    """In the pixels of the file."""
    crop: Pixels
    traits: Traits


def cut_face(pixels: Pixels, refined: Detection, scale: float = 1) -> Face:
    """`scale` is the source's pixels for each of `pixels`."""
    crop = denoised(align(pixels, refined.landmarks))
    refined = refined.moved(scale)
    return Face(refined.box, crop, measure(crop, refined))


def find_faces(detector: Detector, pixels: Pixels, scale: float = 1) -> list[Face]:
    """Every face, widest first. Tries harder only while it has found none to be sure of."""
    faces = _search(detector, pixels, scale)
    if not _any_sure(detector, faces):
        faces = _search_harder(detector, pixels, scale, faces)
    # Saved sideways or upside down, with no tag to say so. Such a face can pass for an upright one, but only just.
    if _confidence(faces) < detector.sure + CLEARLY:
        turned = max((_search_turned(detector, pixels, scale, turns) for turns in (1, 3, 2)), key=_confidence)
        if _any_sure(detector, turned) and _confidence(turned) > _confidence(faces) + CLEARLY:
            faces = turned
    return sorted(faces, key=lambda face: -face.box[2])


def _search(detector: Detector, pixels: Pixels, scale: float, across: int = 50) -> list[Face]:
    """Looks for faces so small that `across` of them would span the picture."""
    side = max(pixels.shape[:2])
    found = distinct(detector.find(pixels, max(min(20, side / 12), side / across))[:MAX_FACES])
    faces = [cut_face(pixels, detector.refine(pixels, face), scale) for face in found]
    return [face for face in faces if face.traits.confidence > detector.sure - 0.2]


def _search_harder(detector: Detector, pixels: Pixels, scale: float, faces: list[Face]) -> list[Face]:
    attempts = [faces, _search_tight(detector, pixels, scale)]
    if max(pixels.shape[:2]) > 1000 and not _any_sure(detector, attempts[-1]):
        attempts.append(_search(detector, pixels, scale, across=120))
    return max(attempts, key=_confidence)


def _search_tight(detector: Detector, pixels: Pixels, scale: float) -> list[Face]:
    """A face that fills the picture is only found with a margin around it."""
    margin = min(pixels.shape[:2]) // 4
    padded = cv2.copyMakeBorder(pixels, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    shift = margin * scale
    return [
        Face((face.box[0] - shift, face.box[1] - shift, *face.box[2:]), face.crop, face.traits)
        for face in _search(detector, padded, scale, across=12)
    ]


def _search_turned(detector: Detector, pixels: Pixels, scale: float, turns: int) -> list[Face]:
    turned = np.ascontiguousarray(np.rot90(pixels, turns))
    height, width = turned.shape[:2]
    return [
        Face(turned_back(face.box, turns, width * scale, height * scale), face.crop, face.traits)
        for face in _search(detector, turned, scale)
    ]


def _confidence(faces: list[Face]) -> float:
    return max((face.traits.confidence for face in faces), default=0)


def _any_sure(detector: Detector, faces: list[Face]) -> bool:
    return _confidence(faces) >= detector.sure
