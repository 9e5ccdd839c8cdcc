"""The tracker on scripted faces. A face is a square of one colour, which stands for who it is."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Traits
from eigenwatch.messages import Crop, Frame, Region, StreamEnd
from eigenwatch.pipeline.detect import camera_tracks
from eigenwatch.pipeline.detect.search import Found
from eigenwatch.pipeline.detect.service import Detect
from eigenwatch.vision.align import LANDMARKS
from eigenwatch.vision.features import Encoder
from eigenwatch.vision.stack import Stack

STEP, PEOPLE = 0.25, 8
TEXTURES = np.random.default_rng(0).integers(0, 255, (PEOPLE, 8, 8, 3), np.uint8).repeat(14, 1).repeat(14, 2)
VIEW = [Region(0, 0, Picture(np.zeros((720, 1280, 3), np.uint8)))]


class Detector:
    sure = 0.85


class Textures(Encoder):
    fingerprint, unrelated, same_track = "textures:1", 0.07, 0.45

    def features(self, crop):
        return np.eye(PEOPLE, dtype=np.float32)[who(crop)]


def who(pixels):
    return int(np.abs(TEXTURES.astype(int) - pixels).sum((1, 2, 3)).argmin())


def play(script, *, early=False, restart_at=None):
    """`script` has for each frame the (person, left, top, width) of its faces, and maybe a confidence."""

    def found(index, person, left, top, width, confidence=0.93):
        box = (float(left), float(top), float(width), 1.3 * width)
        crop = Crop(index, box, Traits(float(width), 0.5, 120, 0, False, confidence), Picture(TEXTURES[person]))
        return Found(box, LANDMARKS * width / 112 + box[:2], crop, True)

    stack, sent = Stack(Detector(), Textures()), []
    detect = Detect(stack, early=early)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            camera_tracks, "search", lambda _, frame, __: [found(frame.index, *f) for f in script[frame.index]]
        )
        for index in range(len(script)):
            if index == restart_at:
                state, detect = detect.save("door"), Detect(stack, early=early)
                detect.restore("door", state)
            frame = Frame(camera="door", connection="c", index=index, time=index * STEP, size=(1280, 720), regions=VIEW)
            sent += detect.handle(frame)
    return [*sent, *detect.handle(StreamEnd(camera="door", connection="c", gap=False))]


def people_in(visits):
    return sorted(sorted({who(crop.picture.pixels) for crop in visit.crops}) for visit in visits if visit.ended)


def walking(person, steps, left=100, top=100, pace=15, width=70):
    return [[(person, left + pace * step, top, width)] for step in range(steps)]


def together(*scripts):
    return [[face for faces in frame for face in faces] for frame in itertools.zip_longest(*scripts, fillvalue=[])]


@st.composite
def crowds(draw):
    """People on straight paths that cross, each of whom may be hidden for a while."""
    scripts = []
    for person in range(draw(st.integers(1, PEOPLE))):
        pace = draw(st.sampled_from([-30, -12, 12, 30]))
        path = walking(person, 18, draw(st.integers(560, 700)), draw(st.integers(100, 200)), pace)
        hidden, count = draw(st.integers(3, 9)), draw(st.integers(0, 6))
        path[hidden : hidden + count] = [[]] * count
        scripts.append([[]] * draw(st.integers(0, 12)) + path)
    return together(*scripts)


@settings(max_examples=25)
@given(crowds(), st.booleans())
def test_each_person_in_a_crowd_is_one_visit_that_holds_nobody_else(script, early):
    sent = play(script, early=early)
    ended = [visit for visit in sent if visit.ended]
    assert people_in(ended) == [[person] for person in sorted({face[0] for faces in script for face in faces})]
    assert {visit.id for visit in sent} == {id for visit in ended for id in (visit.id, *visit.joined)}


@settings(max_examples=10)
@given(crowds(), st.integers(1, 17))
def test_a_tracker_that_is_restored_from_its_saved_state_says_the_same(script, restart_at):
    def said(**options):
        return [(v.id, v.revision, v.start, v.end, v.ended, v.joined) for v in play(script, early=True, **options)]

    assert said(restart_at=restart_at) == said()


@pytest.mark.parametrize(("seconds", "visits"), [(1, 1), (10, 1), (12, 2)])
def test_a_face_may_be_hidden_for_ten_seconds(seconds, visits):
    assert len(play(walking(0, 8) + [[]] * round(seconds / STEP) + walking(0, 8, left=260))) == visits


def test_somebody_who_starts_their_walk_again_has_a_second_visit():
    assert len(play(walking(0, 12) + [[]] * 8 + walking(0, 12))) == 2


def test_somebody_who_steps_into_a_hidden_face_s_place_does_not_continue_it():
    assert people_in(play(walking(0, 8) + [[]] * 2 + walking(1, 8, left=250))) == [[0], [1]]


def test_one_face_twice_in_a_frame_is_two_visits_of_which_the_poorer_is_a_reflection():
    real, mirrored = play(together(walking(0, 8), walking(0, 8, left=900, pace=-15, width=50)))
    assert [(visit.beside, visit.image) for visit in (real, mirrored)] == [([mirrored.id], False), ([real.id], True)]


@pytest.mark.parametrize(("confidence", "images"), [(0.93, [False, True]), (0.87, [False])])
def test_a_face_that_rides_on_somebody_s_chest_is_a_print(confidence, images):
    shirt = [[(*face, confidence)] for (face,) in walking(1, 10, top=290)]
    assert [visit.image for visit in play(together(walking(0, 10), shirt))] == images


def test_somebody_who_walks_past_in_front_of_another_is_no_print():
    assert [visit.image for visit in play(together(walking(0, 10), walking(1, 10, top=290, pace=22)))] == [False] * 2


def test_something_that_may_not_be_a_face_continues_one_but_begins_none():
    doubtful = [[(*face, 0.7)] for (face,) in walking(0, 10)]
    assert play(doubtful) == []
    (visit,) = play(walking(0, 10)[:3] + doubtful[3:] + [[]] * 4)
    assert visit.end == pytest.approx(9 * STEP)


def test_a_visit_is_passed_on_when_its_face_goes_without_waiting_for_it_to_return():
    *_, gone, ended = play(walking(0, 8) + [[]] * 60, early=True)
    assert [(visit.in_view, visit.ended) for visit in (gone, ended)] == [(False, False), (False, True)]
