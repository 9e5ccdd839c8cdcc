"""What `vision` hands to `learning`: a face's vector, and what the picture behind it was like."""

from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]
"""8-bit rows and columns: BGR when there is a third axis, otherwise grey."""
Floats: TypeAlias = NDArray[Any]
Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, width and height in pixels."""
Polygon: TypeAlias = list[tuple[float, float]]
"""Corners as (x, y), in shares of the picture's width and height."""


class Traits(msgspec.Struct, frozen=True, gc=False):
    """The conditions under which a face was seen."""

    width: float
    """Of the face in the source picture, in pixels."""
    sharpness: float
    """Fine detail relative to coarse detail in the aligned crop."""
    brightness: float
    """Mean grey level, 0 to 255."""
    turn: float
    """0 facing the camera, about 1 when the nose is in line with one eye."""
    grey: bool
    """No colour: infrared, or a black and white photo."""
    confidence: float
    """The detector's, 0 to 1."""


class Embedding(msgspec.Struct, frozen=True, gc=False):
    """One encoded face."""

    vector: np.ndarray
    """Unit length, float32."""
    traits: Traits
    camera: str = ""
    """Empty for a photo."""
    strength: float = 1.0
    """How much of a face the encoder found: about 1 for a clear photo, and 0.6 for a smudge or a covered face."""
