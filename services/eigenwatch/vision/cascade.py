"""Viola-Jones faces, turned upright by their eyes. Needs no weights beyond OpenCV's own."""

import threading
from pathlib import Path

import cv2
import numpy as np

from eigenwatch.looks import Floats, Pixels
from eigenwatch.vision.align import LANDMARKS, similarity, transformed
from eigenwatch.vision.detection import Detection, Detector, distinct, resized

WINDOW = 20  # the cascade's own size
SMALLEST_FACE = 32
EYES_IN_BOX = np.array([[0.31, 0.39], [0.69, 0.39]])
EYE_SEARCH_WIDTH = 120


class _Cascades(threading.local):
    """A classifier keeps its working state, so each thread has its own."""

    def __init__(self) -> None:
        folder = Path(cv2.__file__).with_name("data")
        self.face = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self.eye = cv2.CascadeClassifier(str(folder / "haarcascade_eye.xml"))


class ViolaJones(Detector):
    sure = 0.7

    def __init__(self) -> None:
        self._cascades = _Cascades()

    def find(self, pixels: Pixels, smallest: float) -> list[Detection]:
        scale = WINDOW / max(smallest, SMALLEST_FACE, min(pixels.shape[:2]) / 14)
        grey = cv2.cvtColor(resized(pixels, scale), cv2.COLOR_BGR2GRAY)
        boxes, votes = self._cascades.face.detectMultiScale2(grey, 1.15, 3)
        return distinct(
            Detection((x, y, w, h), _landmarks(EYES_IN_BOX * w + (x, y)), float(count / (count + 4))).moved(1 / scale)
            for (x, y, w, h), count in zip(np.reshape(boxes, (-1, 4)).tolist(), votes, strict=True)
        )

    def refine(self, pixels: Pixels, face: Detection) -> Detection:
        eyes = self.eyes(pixels, face)
        return Detection(face.box, _landmarks(np.array(eyes)), face.confidence) if len(eyes) == 2 else face

    def eyes(self, pixels: Pixels, face: Detection) -> list[Floats]:
        """The centres of the eyes that were found: none, one or both, left of the picture first."""
        left, top, width, _ = face.box
        scale = EYE_SEARCH_WIDTH / width
        matrix = np.array([[scale, 0, -left * scale], [0, scale, -top * scale]])
        upper = cv2.warpAffine(pixels, matrix, (EYE_SEARCH_WIDTH, int(EYE_SEARCH_WIDTH * 0.62)))
        boxes = self._cascades.eye.detectMultiScale(cv2.cvtColor(upper, cv2.COLOR_BGR2GRAY), 1.1, 3, maxSize=(45, 45))
        centres = [np.array([x + w / 2, y + h / 2]) for x, y, w, h in boxes]
        eyes = []
        for expected in EYES_IN_BOX * EYE_SEARCH_WIDTH:
            distances = [np.hypot(*(point - expected)) for point in centres]
            if distances and min(distances) < 0.12 * EYE_SEARCH_WIDTH:
                eyes.append(centres[int(np.argmin(distances))] / scale + (left, top))
        return eyes


def _landmarks(eyes: Floats) -> Floats:
    return transformed(LANDMARKS, similarity(LANDMARKS[:2], eyes))
