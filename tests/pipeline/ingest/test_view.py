"""Finding a camera's turn. A bright square stands for a face, and the test says which way up it is."""

import av
import cv2
import numpy as np
import pytest

from eigenwatch import Camera
from eigenwatch.pipeline.ingest.known_turns import KnownTurns
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.pipeline.ingest.view import View

DOOR = Camera(name="door", url="rtsp://127.0.0.1/main")


def frame_of(pixels, time=0):
    frame = av.VideoFrame.from_ndarray(pixels, "bgr24")
    frame.pts = round(time * 1e6)
    return frame


class Room:
    def __init__(self, camera=DOOR, mounting=None):
        self.view, self.time, self.searches, self.turns = View(camera, self.find, mounting), 0, 0, None

    def find(self, pixels, _):
        self.searches += 1
        return None if self.turns is None else (self.turns, cv2.boundingRect(np.uint8(pixels[..., 0] > 60)))

    def show(self, turns, seconds=4, left=20, moving=True):
        """Then the room is empty for a while. Returns the view's turns while the face was there."""
        self.turns = turns
        for step in range(5 * seconds):
            pixels = np.zeros((120, 240, 3), np.uint8)
            pixels[40:70, left : left + 30] = 120 + 120 * (step % 2 and moving)
            self.view.observe(self.view.planes(frame_of(pixels, self.time), 0, None))
            self.time += 0.2
        during = self.view.turns
        self.time, self.turns = self.time + 20, None
        self.view.observe(self.view.planes(frame_of(pixels, self.time), 0, None))
        return during


def test_an_upright_camera_is_searched_three_times_and_never_turned_afterwards():
    room = Room()
    assert [room.show(0), room.show(1, left=80), room.show(1, left=140), room.searches] == [0, 0, 0, 3]


def test_a_still_face_turns_nothing_and_a_still_room_is_searched_once():
    room = Room()
    assert (room.show(2, 60, moving=False), room.searches, room.view.wants_frames) == (0, 1, False)


def test_motion_without_faces_is_searched_ever_less_often_until_the_room_has_been_quiet():
    room = Room()
    room.show(None, 100)
    before = room.searches
    room.show(None, 60)
    assert room.searches - before <= 9
    room.time += 600
    before = room.searches
    room.show(None, 4)
    assert room.searches - before >= 4


def test_somebody_who_lies_in_one_place_all_day_leaves_the_camera_upright():
    room = Room()
    for _ in range(10):
        assert (room.show(1), room.view.turns) == (1, 0)
    assert [room.show(0, left=100), room.show(1)] == [0, 0]


def test_one_upright_face_undoes_two_odd_ones():
    room = Room()
    room.show(1), room.show(1, left=100)
    assert (room.view.turns, room.show(0), room.view.is_settled) == (1, 0, True)


def test_a_known_turn_costs_nothing_and_survives_a_restart(site):
    room, database = Room(), site.resources.database
    assert [room.show(3, left=left) for left in (20, 70, 120)] == [3] * 3
    searches = room.searches
    assert (room.show(0), room.searches) == (3, searches)
    KnownTurns(database).save(DOOR, room.view.mounting)
    again = Room(mounting=KnownTurns(database).load(DOOR))
    assert [again.view.turns, again.show(0), again.show(3), again.view.is_settled] == [3, 3, 3, True]
    told = Room(DOOR.model_copy(update={"rotate": 0}), room.view.mounting)
    assert (told.show(1), told.searches) == (0, 0)


def test_a_camera_tried_on_a_desk_and_then_hung_upside_down_is_turned_by_its_third_visitor():
    room = Room()
    room.show(0)
    room.view.doubt()
    assert [room.show(2, left=left) for left in (20, 70, 120)] == [0, 0, 2]


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("pixel_aspect", [1, 2, 0.5])
def test_a_region_is_that_part_of_the_whole_upright_picture(turns, pixel_aspect):
    y, x = np.mgrid[:80, :120]
    stored = np.dstack([x * 2, y * 3, x + y]).astype(np.uint8)
    square = stored.repeat(max(1, round(1 / pixel_aspect)), 0).repeat(max(1, round(pixel_aspect)), 1)
    upright, planes = np.rot90(square, -turns).astype(int), Planes(frame_of(stored), turns, pixel_aspect)
    assert planes.size == upright.shape[1::-1] == planes.luma.shape[::-1]
    assert np.abs(planes.colour((8, 20, 40, 76)) - upright[20:76, 8:40]).max() < 10
    assert np.abs(planes.preview(1000) - upright).max() < 10
