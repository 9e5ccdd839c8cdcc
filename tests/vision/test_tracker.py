import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenwatch.vision.tracker import Track, distance, offset

boxes = st.builds(lambda x, y, side: (x, y, side, side), st.floats(0, 1000), st.floats(0, 1000), st.floats(20, 200))


def followed(places, step=0.25):
    track = Track.begin(places[0], 0)
    for number, box in enumerate(places[1:], 1):
        track.extend(Track.begin(box, number * step))
    return track


@given(boxes, boxes)
def test_an_offset_is_the_reverse_of_the_way_back(one, other):
    assert offset(one, other) == pytest.approx([-each for each in offset(other, one)], abs=1e-9)
    assert distance(one, one) == 0


@given(st.lists(boxes, min_size=1, max_size=5), boxes, st.floats(0.02, 11), st.floats(0.25, 4))
def test_the_odds_do_not_depend_on_the_camera_s_resolution(places, box, later, zoom):
    def odds(zoom):
        track = followed([tuple(zoom * side for side in place) for place in places])
        return track.odds(tuple(zoom * side for side in box), track.seen + later)

    assert math.isfinite(odds(1))
    assert odds(zoom) == pytest.approx(odds(1), abs=1e-6)


@given(st.floats(1, 9), st.floats(30, 150))
def test_a_walking_face_is_expected_ahead_and_not_behind(widths_a_second, width):
    track = followed([(widths_a_second * width * step / 4, 0, width, width) for step in range(4)])
    ahead, behind = (track.odds((widths_a_second * width * time, 0, width, width), 1) for time in (1, 0.5))
    assert ahead > max(5, behind)


def test_a_far_face_does_not_continue_a_near_one():
    assert Track.begin((100, 100, 130, 130), 0).odds((150, 150, 30, 30), 0.5) < 0


def test_a_face_that_has_stood_still_is_expected_where_it_stands():
    track = followed([(0, 0, 50, 50), (40, 0, 50, 50)])
    track.stay(30)
    assert track.expected(31) == (40, 0, 50, 50)


def test_stillness_never_ends_a_track_but_a_miss_does():
    track = Track.begin((0, 0, 50, 50), 0)
    track.stay(3600)
    assert (track.missed, track.end) == (None, 3600)
    track.miss(3601)
    track.stay(3602)
    assert (track.missed, track.end) == (3601, 3600.35)
