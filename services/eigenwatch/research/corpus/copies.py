"""Telling a copy of a photograph, resized or saved again, from another shot of the same person."""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from eigenwatch.common.types import Floats, Pixels
from eigenwatch.research.corpus.agreement import Strangers

SUSPECT = 0.8  # likeness at which the pixels are worth comparing; two studio shots reach it too
SUSPECTS_TRIED = 3
SAME_DETAIL = 0.98  # correlation, once one crop is laid exactly over the other
UNLIKE = 0.6  # when only shifted; no finer fit would make these two the same
SIDE, MARGIN = 56, 6
STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)


def find_copies(vectors: Floats, crop: Callable[[int], Pixels], strangers: Strangers) -> dict[int, int]:
    """The rows that are copies of an earlier row, each with its original."""
    detail = lru_cache(2 * SUSPECTS_TRIED)(lambda row: _detail(crop(row)))
    copies: dict[int, int] = {}
    original = np.ones(len(vectors), bool)
    for row in range(1, len(vectors)):
        likeness = strangers.likeness(vectors[row], vectors[:row])
        suspects = np.flatnonzero((likeness > SUSPECT) & original[:row])
        for earlier in suspects[np.argsort(-likeness[suspects])][:SUSPECTS_TRIED].tolist():
            if _correlation(detail(row), detail(earlier)) > SAME_DETAIL:
                copies[row], original[row] = earlier, False
                break
    return copies


def _detail(crop: Pixels) -> Floats:
    grey = cv2.resize(cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    fine, coarse = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma) for sigma in (0.8, 2))
    return fine - coarse


def _correlation(detail: Floats, other: Floats) -> float:
    inner = detail[MARGIN:-MARGIN, MARGIN:-MARGIN]
    _, shifted, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(other, inner, cv2.TM_CCOEFF_NORMED))
    if shifted < UNLIKE:
        return shifted
    start = np.array([[1, 0, x], [0, 1, y]], np.float32)
    try:
        return cv2.findTransformECC(inner, other, start, cv2.MOTION_AFFINE, STEPS, np.ones_like(other, np.uint8), 1)[0]
    except cv2.error:  # how it reports that the two do not converge
        return shifted
