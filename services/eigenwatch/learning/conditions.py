"""How a face was seen, as far as that makes different people resemble each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.self_training import Flags, Ints

SOFT_WIDTHS = 72, 84  # pixels: under the first a face is wholly soft, and over the second not at all
SOFT_SHARPNESS = 0.30, 0.37
BLUR_SHARPNESS = 0.24, 0.40
FULL_WIDTH = 100  # pixels, past which an encoder sees no more
FILMED_SOFTNESS = 0.4  # even sharp faces from one site's cameras share its light and its lenses
POOR = 0.75  # the softness from which a sample may not dilute a person's clear template


@dataclass(frozen=True)
class EmbeddingColumns:
    """Embeddings as columns."""

    vectors: Floats
    softness: Floats
    """0 for a large sharp photo, up to 1. Two soft faces may be alike whoever they are."""
    blur: Floats
    """0 to 1. Unlike softness it tells a bad face from a worse one."""
    detail: Floats
    """What the embedding counts for among others of one visit."""
    filmed: Flags
    domains: Floats
    """One camera by day, the same by infrared, or a kind of photo."""

    @classmethod
    def of(cls, embeddings: Sequence[Embedding]) -> "EmbeddingColumns":
        width = np.array([embedding.traits.width for embedding in embeddings])
        sharpness = np.array([embedding.traits.sharpness for embedding in embeddings])
        filmed = np.array([bool(embedding.camera) for embedding in embeddings], bool)
        softness = np.maximum(np.interp(width, SOFT_WIDTHS, (1, 0)), np.interp(sharpness, SOFT_SHARPNESS, (1, 0)))
        blur = np.interp(sharpness, BLUR_SHARPNESS, (1, 0))
        return cls(
            np.array([embedding.vector for embedding in embeddings], np.float32),
            np.maximum(softness, FILMED_SOFTNESS * filmed),
            blur,
            (1.2 - blur) * np.clip(width / FULL_WIDTH, 0.1, 1) ** 3,
            filmed,
            np.array([domain(embedding) for embedding in embeddings], str),
        )

    def __getitem__(self, rows: Ints) -> "EmbeddingColumns":
        return EmbeddingColumns(*(column[rows] for column in vars(self).values()))


def domain(embedding: Embedding) -> str:
    light = "grey" if embedding.traits.grey else "colour"
    if embedding.camera:
        return f"{light} camera {embedding.camera}"
    return f"{light} {'small' if embedding.traits.width < 55 else 'large'} photos"
