"""The YuNet face detector."""

import cv2
import numpy as np

from eigenwatch.looks import Pixels
from eigenwatch.vision.align import CROP_SIDE, LANDMARKS, similarity, transformed, warped
from eigenwatch.vision.detection import Detection, Detector, resized, share_inside
from eigenwatch.vision.networks import Network

STRIDES = (8, 16, 32)
OUTPUTS = [f"{kind}_{stride}" for stride in STRIDES for kind in ("cls", "obj", "bbox", "kps")]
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
            left = similarity(again.landmarks, WINDOW_LANDMARKS)
            if abs(np.arctan2(left[1, 0], left[0, 0])) < UPRIGHT:  # the network sees only part of a strong tilt
                break
        return face

    def _run(self, pixels: Pixels) -> list[Detection]:
        height, width = pixels.shape[:2]
        padded = np.zeros((1, 3, -(-height // 32) * 32, -(-width // 32) * 32), np.float32)
        padded[0, :, :height, :width] = pixels.transpose(2, 0, 1)
        outputs = self._network.session.run(OUTPUTS, {self._network.input: padded})
        rows = []
        for level, stride in enumerate(STRIDES):
            face, thing, boxes, points = outputs[4 * level : 4 * level + 4]
            squared = (face * thing).ravel()
            if (cells := np.flatnonzero(squared > LEAST_CONFIDENCE**2)).size:
                row, column = np.divmod(cells, padded.shape[3] // stride)
                # The centre, the size and five landmarks, as (x, y) in cells.
                pairs = np.concatenate([boxes[0, cells], points[0, cells]], 1).reshape(-1, 7, 2)
                size = np.exp(pairs[:, 1])
                pairs[..., 0] += column[:, None]
                pairs[..., 1] += row[:, None]
                pairs[:, 0], pairs[:, 1] = pairs[:, 0] - size / 2, size
                rows.append((pairs * stride, np.sqrt(squared[cells])))
        if not rows:
            return []
        found, confidences = map(np.concatenate, zip(*rows, strict=True))
        corners, scores = found[:, :2].reshape(-1, 4).tolist(), confidences.tolist()
        kept = cv2.dnn.NMSBoxes(corners, scores, 0, 0.3)
        return [Detection(tuple(corners[index]), found[index, 2:].astype(float), scores[index]) for index in kept]
