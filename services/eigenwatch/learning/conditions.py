"""How a face was seen, as far as that makes different people resemble each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.learning.self_training import Flags, Ints
from eigenwatch.looks import Floats, Look

SOFT_WIDTHS = 72, 88  # pixels: under the first a face is wholly soft, and over the second not at all
SOFT_SHARPNESS = 0.30, 0.37
BLUR_SHARPNESS = 0.24, 0.40
FILMED_SOFTNESS = 0.5  # even sharp faces from one site's cameras share its light and its lenses
POOR = 0.75  # the softness from which a sample may not dilute a person's clear template


@dataclass(frozen=True)
class Seen:
    """Looks as columns."""

    vectors: Floats
    softness: Floats
    """0 for a large sharp photo, up to 1. Two soft faces may be alike whoever they are."""
    blur: Floats
    """0 to 1. Unlike softness it tells a bad face from a worse one."""
    filmed: Flags
    domains: Floats
    """One camera by day, the same by infrared, or a kind of photo."""

    @classmethod
    def of(cls, looks: Sequence[Look]) -> "Seen":
        width = np.array([look.traits.width for look in looks])
        sharpness = np.array([look.traits.sharpness for look in looks])
        filmed = np.array([bool(look.camera) for look in looks], bool)
        softness = np.maximum(np.interp(width, SOFT_WIDTHS, (1, 0)), np.interp(sharpness, SOFT_SHARPNESS, (1, 0)))
        return cls(
            np.array([look.vector for look in looks], np.float32),
            np.maximum(softness, FILMED_SOFTNESS * filmed),
            np.interp(sharpness, BLUR_SHARPNESS, (1, 0)),
            filmed,
            np.array([domain(look) for look in looks], str),
        )

    def __getitem__(self, rows: Ints) -> "Seen":
        return Seen(self.vectors[rows], self.softness[rows], self.blur[rows], self.filmed[rows], self.domains[rows])


def domain(look: Look) -> str:
    light = "grey" if look.traits.grey else "colour"
    if look.camera:
        return f"{light} camera {look.camera}"
    return f"{light} {'small' if look.traits.width < 55 else 'large'} photos"
