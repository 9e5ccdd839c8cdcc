"""How a face was seen, as far as that makes different people resemble each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Floats, Look
from eigenwatch.learning.self_training import Flags, Ints

SOFT_WIDTHS = 72, 84  # pixels: under the first a face is wholly soft, and over the second not at all
SOFT_SHARPNESS = 0.30, 0.37
BLUR_SHARPNESS = 0.24, 0.40
FULL_WIDTH = 100  # pixels, past which an encoder sees no more
FILMED_SOFTNESS = 0.4  # even sharp faces from one site's cameras share its light and its lenses
POOR = 0.75  # the softness from which a sample may not dilute a person's clear template


@dataclass(frozen=True)
class Seen:
    """Looks as columns."""

    vectors: Floats
    softness: Floats
    """0 for a large sharp photo, up to 1. Two soft faces may be alike whoever they are."""
    blur: Floats
    """0 to 1. Unlike softness it tells a bad face from a worse one."""
    detail: Floats
    """What the look counts for among others of one visit."""
    filmed: Flags
    domains: Floats
    """One camera by day, the same by infrared, or a kind of photo."""

    @classmethod
    def of(cls, looks: Sequence[Look]) -> "Seen":
        width = np.array([look.traits.width for look in looks])
        sharpness = np.array([look.traits.sharpness for look in looks])
        filmed = np.array([bool(look.camera) for look in looks], bool)
        softness = np.maximum(np.interp(width, SOFT_WIDTHS, (1, 0)), np.interp(sharpness, SOFT_SHARPNESS, (1, 0)))
        blur = np.interp(sharpness, BLUR_SHARPNESS, (1, 0))
        return cls(
            np.array([look.vector for look in looks], np.float32),
            np.maximum(softness, FILMED_SOFTNESS * filmed),
            blur,
            (1.2 - blur) * np.clip(width / FULL_WIDTH, 0.1, 1) ** 3,
            filmed,
            np.array([domain(look) for look in looks], str),
        )

    def __getitem__(self, rows: Ints) -> "Seen":
        return Seen(*(column[rows] for column in vars(self).values()))


def domain(look: Look) -> str:
    light = "grey" if look.traits.grey else "colour"
    if look.camera:
        return f"{light} camera {look.camera}"
    return f"{light} {'small' if look.traits.width < 55 else 'large'} photos"
