"""Measuring the conditions under which a face was seen."""

import cv2
import numpy as np

from eigenwatch.common.types import Pixels, Traits
from eigenwatch.vision.detection import Detection

INNER = np.s_[32:104, 24:88]  # eyebrows to chin, without the background
GRAINY = 0.13  # 99% of clean photos stay below; above, a blur raises one person's cosine by 0.05


def denoised(crop: Pixels) -> Pixels:
    """Grain misleads an encoder more than blur does, and would pass for sharpness."""
    grey = cv2.cvtColor(crop[INNER], cv2.COLOR_BGR2GRAY).astype(np.float32)
    grain = np.median(cv2.absdiff(grey, cv2.GaussianBlur(grey, (0, 0), 1))[::2, ::2])
    contrast = cv2.meanStdDev(cv2.GaussianBlur(grey, (0, 0), 1.5))[1].item()
    return cv2.GaussianBlur(crop, (0, 0), 1.3) if grain > GRAINY * contrast else crop


def measure(crop: Pixels, face: Detection) -> Traits:
    inner = crop[INNER]
    grey = cv2.cvtColor(inner, cv2.COLOR_BGR2GRAY).astype(np.float32)
    # Both bands start from a slight blur, so sensor noise does not pass for detail.
    fine, medium, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.5, 4))
    sharpness = cv2.norm(fine, medium) / (cv2.norm(medium, coarse) + 1e-6)
    colour = max(cv2.mean(cv2.absdiff(inner[..., 1], inner[..., channel]))[0] for channel in (0, 2))
    left_eye, right_eye, nose, *mouth = face.landmarks @ (1, 1j)
    across = right_eye - left_eye
    midline = (left_eye + right_eye + sum(mouth)) / 4
    turn = 2 * abs(((nose - midline) * across.conjugate()).real) / max(abs(across) ** 2, 1e-6)
    return Traits(float(face.box[2]), sharpness, cv2.mean(grey)[0], float(turn), colour < 3, face.confidence)
