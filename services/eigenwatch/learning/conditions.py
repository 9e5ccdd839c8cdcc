"""The conditions under which a face was seen, as far as they make different people resemble each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenwatch.common.types import Embedding, Floats
from eigenwatch.learning.priors import Prior
from eigenwatch.learning.self_training import Ints

# Each pair is where a trait starts to count and where it counts in full.
SMALL_WIDTHS = 84, 72  # pixels; 95% of the LFW faces on which the priors were measured are wider than 83
BLUR_SHARPNESS = 0.40, 0.24  # 95% of those are sharper than 0.38, and 95% of night faces sharper than 0.24
HARSH_EVENNESS = 0.85, 0.76  # medians: 0.86 on LFW, 0.84 on ORL and 0.77 under Yale B's lamps
WEIGHT_POWER = 4  # on real tracks it names 84% of distant visits, against 81% for a plain mean
SMALL_PHOTO = 55  # pixels; part of the names of stored domains


@dataclass(frozen=True)
class EmbeddingColumns:
    """Embeddings as columns."""

    vectors: Floats
    poorness: Floats
    """0 for a large, sharp, evenly lit face, and 1 or more for a poor one.

    Two poor faces may be alike whoever they are.
    """
    blur: Floats
    """0 to 1."""
    weights: Floats
    """What the embedding counts for among others of one visit."""
    domains: Floats

    @classmethod
    def of(cls, embeddings: Sequence[Embedding], prior: Prior) -> "EmbeddingColumns":
        vectors = np.array([embedding.vector for embedding in embeddings], np.float32)
        width, strength = np.array([(each.traits.width, each.strength) for each in embeddings], np.float32).T
        blur = blur_of(embeddings)
        if prior.is_neural:  # the less of a face the network finds, the more alike its answers are
            poorness = np.maximum(_ramp(width, *SMALL_WIDTHS), blur) / np.clip(strength, 0.5, 1)
            weights = np.minimum(width, SMALL_WIDTHS[0]) * strength**WEIGHT_POWER
        else:  # the edges of hard shadows swamp the face's own, which makes the features uneven
            poorness = _ramp(vectors.sum(1) / np.sqrt(vectors.shape[1]), *HARSH_EVENNESS)
            weights = np.minimum(width / SMALL_WIDTHS[0], 1) ** WEIGHT_POWER  # they have no strength of their own
        weights = weights + 1e-9  # a blank crop has no strength
        return cls(vectors, poorness, blur, weights, np.array([domain(embedding) for embedding in embeddings], str))

    def __getitem__(self, rows: Ints) -> "EmbeddingColumns":
        return EmbeddingColumns(*(column[rows] for column in vars(self).values()))


def blur_of(embeddings: Sequence[Embedding]) -> Floats:
    return _ramp(np.array([embedding.traits.sharpness for embedding in embeddings]), *BLUR_SHARPNESS)


def domain(embedding: Embedding) -> str:
    """One camera by day, the same by infrared, or a kind of photo."""
    light = "grey" if embedding.traits.grey else "colour"
    if embedding.camera:
        return f"{light} camera {embedding.camera}"
    return f"{light} {'small' if embedding.traits.width < SMALL_PHOTO else 'large'} photos"


def _ramp(values: Floats, start: float, full: float) -> Floats:
    return np.clip((values - start) / (full - start), 0, 1).astype(np.float32)
