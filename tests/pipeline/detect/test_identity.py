import cv2
import pytest
from msgspec.structs import replace

from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Traits
from eigenwatch.messages import Crop
from eigenwatch.pipeline.detect.face_track import FaceTrack
from eigenwatch.pipeline.detect.identity import admit
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.photos import read_photo
from eigenwatch.vision.stack import neural_stack
from eigenwatch.vision.tracker import Track


@pytest.fixture(scope="module")
def stack(weights):
    return neural_stack(weights)


def crop(stack, photo, width, detail=112):
    pixels = find_faces(stack.detector, read_photo(photo).pixels)[0].crop
    pixels = cv2.resize(cv2.resize(pixels, (detail, detail), interpolation=cv2.INTER_AREA), (112, 112))
    return Crop(0, (0, 0, width, width), Traits(width, 0.5 * detail / 112 + 0.2, 120, 0, False, 0.92), Picture(pixels))


def follow(stack, *crops):
    following = FaceTrack("id", Track.begin(crops[0].box, 0))
    return following, [admit(stack, following, each, 0.3 * embedding) for embedding, each in enumerate(crops)]


def test_a_face_that_comes_out_of_the_murk_is_not_somebody_else(stack, cast):
    photo = cast["Ann"][1]
    following, newcomers = follow(stack, crop(stack, photo, 30, detail=7), *[crop(stack, photo, 70)] * 2)
    assert (newcomers, following.crops[0].traits.width) == ([None] * 3, 70)


def test_one_sure_look_proves_a_small_face_only_if_it_moves(stack, cast):
    following, _ = follow(stack, crop(stack, cast["Ann"][1], 35))
    assert not following.is_face
    following.track.hit((20, 0, 40, 40), 0.3)
    assert following.is_face


@pytest.mark.parametrize(("left", "is_split"), [(0, False), (150, True)])
def test_one_look_is_a_visit_of_its_own_only_if_the_next_face_is_elsewhere(stack, cast, left, is_split):
    other = replace(crop(stack, cast["Bob"][1], 80), box=(left, 0, 80, 80))
    _, newcomers = follow(stack, crop(stack, cast["Ann"][1], 80), other, other)
    assert bool(newcomers[-1]) == is_split


def test_two_small_looks_prove_a_face_even_if_they_differ(stack, cast):
    following, _ = follow(stack, crop(stack, cast["Ann"][1], 35), crop(stack, cast["Bob"][1], 40))
    assert following.is_face
