"""Faces that never move. One that turns up in the same place again is a poster, and has had its visit."""

import msgspec
import numpy as np

from eigenwatch.common.types import Box
from eigenwatch.pipeline.detect.face_track import FaceTrack
from eigenwatch.vision.features import Encoder, features_of, unit
from eigenwatch.vision.tracker import is_in_place

MOST_FIXTURES = 32
STILL_SECONDS = 2  # a shorter visit may have had no time to move
REMEMBERED_SECONDS = 72 * 3600


class Poster(msgspec.Struct):
    box: Box
    vector: np.ndarray
    seen: float


def unexpired(fixtures: list[Poster], time: float) -> list[Poster]:
    return [fixture for fixture in fixtures if time - fixture.seen < REMEMBERED_SECONDS]


def with_ended(fixtures: list[Poster], encoder: Encoder, following: FaceTrack) -> list[Poster]:
    """Adds a track that has ended, if it never moved."""
    track = following.track
    if track.is_moving or track.end - track.start < STILL_SECONDS:
        return fixtures
    vector = unit(features_of(encoder, following.crops[0].picture))
    return [*fixtures, Poster(track.first_box, vector, track.end)][-MOST_FIXTURES:]


def is_fixture(fixtures: list[Poster], encoder: Encoder, following: FaceTrack) -> bool:
    """A match also keeps that fixture from expiring."""
    if following.track.is_moving or following.revision:
        return False
    here = [fixture for fixture in fixtures if is_in_place(following.track.first_box, fixture.box)]
    if following.is_fixture is None and here:
        vector = unit(features_of(encoder, following.crops[0].picture))
        following.is_fixture = any(float(vector @ fixture.vector) >= encoder.same_track for fixture in here)
    if following.is_fixture:
        for fixture in here:
            fixture.seen = following.track.end
    return bool(following.is_fixture)
