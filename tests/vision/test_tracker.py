from hypothesis import given
from hypothesis import strategies as st

from eigenwatch.vision.tracker import PATIENCE, Track, match

boxes = st.builds(lambda x, y, side: (x, y, side, side), st.floats(0, 1000), st.floats(0, 1000), st.floats(20, 200))


@given(st.lists(boxes, max_size=8), st.lists(boxes, max_size=8))
def test_no_box_goes_to_two_tracks(old, new):
    matched = match([Track.begin(box, 0) for box in old], new, 0.25)
    assert len(set(matched.values())) == len(matched)


@given(st.permutations(range(6)), st.floats(-15, 15))
def test_a_row_of_faces_keeps_its_order_whatever_order_they_are_found_in(order, shift):
    tracks = [Track.begin((100 * place, 50, 60, 60), 0) for place in range(6)]
    matched = match(tracks, [(100 * place + shift, 50, 60, 60) for place in order], 0.25)
    assert [order[matched[place]] for place in range(6)] == list(range(6))


@given(st.floats(1, 9), st.floats(30, 150))
def test_a_walking_face_is_followed(widths_a_second, width):
    track = Track.begin((0, 0, width, width), 0)
    for step in range(1, 12):
        box = (widths_a_second * width * step / 4, 0, width, width)
        assert match([track], [box], step / 4) == {0: 0}
        track.hit(box, step / 4)
    assert track.is_moving


def test_two_faces_that_cross_are_not_swapped():
    def places(step):
        return [(40 * step, 100, 60, 60), (400 - 40 * step, 130, 60, 60)]

    tracks = [Track.begin(box, 0) for box in places(0)]
    for step in range(1, 11):
        assert match(tracks, places(step), step / 4) == {0: 0, 1: 1}
        for track, box in zip(tracks, places(step), strict=True):
            track.hit(box, step / 4)


def test_a_far_face_does_not_continue_a_near_one():
    assert match([Track.begin((100, 100, 130, 130), 0)], [(150, 150, 30, 30)], 1) == {}


def test_somebody_who_came_near_does_not_reappear_farther_off():
    track = Track.begin((100, 100, 30, 30), 0)
    track.hit((100, 120, 60, 60), 1)
    track.miss(1.5)
    assert match([track], [(100, 110, 38, 38)], 2.5) == {}
    assert match([track], [(100, 130, 90, 90)], 2.5) == {0: 0}


def test_a_track_does_not_settle_on_something_that_may_not_be_a_face():
    track = Track.begin((100, 100, 100, 100), 0)
    assert match([track], [(50, 100, 250, 250)], 0.6, doubtful={0}) == {}
    track.hit((100, 150, 110, 110), 0.6, doubtful=True)
    track.stay(60)
    assert (track.is_lost(60), track.end) == (True, 0.6)


def test_stillness_never_ends_a_track_but_a_miss_does():
    track = Track.begin((0, 0, 50, 50), 0)
    track.stay(3600)
    assert (track.is_lost(3600), track.end, track.is_moving) == (False, 3600, False)
    track.miss(3601)
    track.stay(3602)
    assert (track.is_lost(3602), track.is_lost(3601 + PATIENCE), track.end) == (False, True, 3600.35)
