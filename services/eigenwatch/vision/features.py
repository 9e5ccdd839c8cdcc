"""Encoders: an aligned crop in, a unit vector out."""

from typing import Protocol

import numpy as np
from msgspec.structs import replace

from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Embedding, Floats, Pixels, Traits
from eigenwatch.vision.networks import Network


class Encoder(Protocol):
    """Safe to share between threads."""

    fingerprint: str
    most_crops: int | None = None
    """Of a visit's best, to judge it by."""
    """The kind of features, a colon, and whatever else makes two vectors comparable."""
    unrelated: float
    """The usual cosine of two different people at one camera."""
    same_track: float
    """The cosine at which two clear crops, moments apart, are as likely to be one person as two."""

    def features(self, crop: Pixels) -> Floats:
        """A vector whose length is the face's `Embedding.strength`."""

    def encode(self, crop: Pixels) -> Floats:
        return unit(self.features(crop))


def features_of(encoder: Encoder, picture: Picture) -> Floats:
    """Encodes a picture once, however many services in this process ask."""
    if encoder.fingerprint not in picture.vectors:
        picture.vectors[encoder.fingerprint] = encoder.features(picture.pixels)
    return picture.vectors[encoder.fingerprint]


def embed(encoder: Encoder, picture: Picture, traits: Traits, camera: str = "") -> Embedding:
    features = features_of(encoder, picture)
    return Embedding(unit(features), traits, camera, float(np.linalg.norm(features)))


def embed_portrait(encoder: Encoder, picture: Picture, traits: Traits) -> Embedding:
    """For an enrolled photo, which is worth a second pass: with its mirror image it names 3 more in 100 at night."""
    plain = embed(encoder, picture, traits)
    mirrored = encoder.features(np.ascontiguousarray(picture.pixels[:, ::-1]))
    return replace(plain, vector=unit(features_of(encoder, picture) + mirrored))


def unit(vector: Floats) -> Floats:
    flat = vector.astype(np.float32).ravel()
    return flat / max(float(np.linalg.norm(flat)), 1e-12)


class Neural(Encoder):
    unrelated, same_track = 0.07, 0.45

    def __init__(self, network: Network, *, signed_input: bool = False) -> None:
        self._network = network
        self._signed_input = signed_input
        self.fingerprint = f"neural:{network.checksum[:16]}{'-signed' if signed_input else ''}"

    def features(self, crop: Pixels) -> Floats:
        rgb = np.ascontiguousarray(crop.transpose(2, 0, 1)[None, ::-1], np.float32)
        if self._signed_input:
            rgb = rgb / np.float32(127.5) - 1
        output: Floats = self._network.session.run(None, {self._network.input: rgb})[0].ravel().astype(np.float32)
        # A face network's last layer gives a clear face a variance of 1 in each dimension, unless it normalises.
        return output if np.isclose(output @ output, 1, atol=1e-3) else output / np.float32(len(output) ** 0.5)
