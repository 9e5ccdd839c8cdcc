"""The YuNet face detector."""

from functools import lru_cache

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels
from eigenwatch.vision.align import CROP_SIDE, LANDMARKS, similarity, tilt, transformed, warped
from eigenwatch.vision.detection import Detection, Detector, resized, share_inside
from eigenwatch.vision.networks import Network

STRIDES = (8, 16, 32)
OUTPUTS = [f"{kind}_{stride}" for kind in ("cls", "obj", "bbox", "kps") for stride in STRIDES]
SMALLEST_SEEN = 12  # pixels of face width that the network needs
LEAST_CONFIDENCE = 0.6
WINDOW = 96
WINDOW_ZOOM = 0.75
WINDOW_LANDMARKS = (LANDMARKS - CROP_SIDE / 2) * WINDOW_ZOOM + WINDOW / 2
WINDOW_MIDDLE = (WINDOW * 0.4, WINDOW * 0.4, WINDOW * 0.2, WINDOW * 0.2)
UPRIGHT = np.radians(7)
MOST_REFINEMENTS = 4


class YuNet(Detector):
    sure = 0.85

    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, pixels: Pixels, smallest: float) -> list[Detection]:
        scale = SMALLEST_SEEN / smallest
        return [face.moved(1 / scale) for face in self._run(resized(pixels, scale))]

    def refine(self, pixels: Pixels, face: Detection) -> Detection:
        """Looks again at the face upright and at a set size, so landmarks do not depend on the first pass."""
        for _ in range(MOST_REFINEMENTS):
            matrix = similarity(face.landmarks, WINDOW_LANDMARKS)
            found = self._run(warped(pixels, matrix, WINDOW))
            if not (again := next((each for each in found if share_inside(WINDOW_MIDDLE, each.box) > 0.5), None)):
                return Detection(face.box, face.landmarks, min(face.confidence, LEAST_CONFIDENCE))
            landmarks = transformed(again.landmarks, cv2.invertAffineTransform(matrix))
            face = Detection(face.box, landmarks, again.confidence)
            if abs(tilt(again.landmarks)) < UPRIGHT:  # the network sees only part of a strong tilt
                break
        return face

    def _run(self, pixels: Pixels) -> list[Detection]:
        height, width = pixels.shape[:2]
        padded = np.zeros((1, 3, -(-height // 32) * 32, -(-width // 32) * 32), np.float32)
        for plane, channel in zip(padded[0], cv2.split(pixels), strict=True):
            plane[:height, :width] = channel
        outputs = self._network.session.run(OUTPUTS, {self._network.input: padded})
        squared = (np.concatenate(outputs[:3], 1) * np.concatenate(outputs[3:6], 1)).ravel()
        if not (cells := np.flatnonzero(squared > LEAST_CONFIDENCE**2)).size:
            return []
        boxes, points = (np.concatenate(levels, 1)[0, cells] for levels in (outputs[6:9], outputs[9:]))
        grid = _grid(*padded.shape[2:])[cells]
        origins, strides = grid[:, :2], grid[:, 2:]
        sizes = np.exp(boxes[:, 2:]) * strides
        corners = np.concatenate([origins + boxes[:, :2] * strides - sizes / 2, sizes], 1).tolist()
        scores = np.sqrt(squared[cells]).tolist()
        return [
            Detection(tuple(corners[kept]), origins[kept] + points[kept].reshape(5, 2) * strides[kept], scores[kept])
            for kept in cv2.dnn.NMSBoxes(corners, scores, 0, 0.3)
        ]


@lru_cache(64)
def _grid(height: int, width: int) -> Floats:
    """The x, y and stride of each cell that the network answers for."""
    levels = []
    for stride in STRIDES:
        y, x = np.mgrid[:height:stride, :width:stride].reshape(2, -1)
        levels.append(np.column_stack([x, y, np.full_like(x, stride)]))
    return np.concatenate(levels).astype(np.float32)
