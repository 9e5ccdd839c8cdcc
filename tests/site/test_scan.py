import av
import cv2
import numpy as np
import pytest

from eigenwatch import Camera, Site
from eigenwatch.storage.cameras import save_camera
from tests.support.footage import paste, scene, video_frames, walk, write_video

LONGEST_GAP = 0.62  # seconds between two sampled frames of a moving scene
LEFT_HALF = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]


def seen(site, *videos, **options):
    result = site.scan(*videos, **options)
    assert result.skipped == []
    return [visit.person for visit in result.visits]


@pytest.fixture(scope="module")
def walks(cast):
    return [walk(cast["Ann"][1], 1.3, 3.2), walk(cast["stranger"][0], 6.1, 7.3), walk(cast["Bob"][1], 10.5, 13)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mp4", {"keyframe_seconds": 0.4}),
        ("a.mp4", {"keyframe_seconds": 4}),
        ("a.mkv", {"b_frames": 3}),
        ("a.ts", {"b_frames": 2, "keyframe_seconds": 2}),
        ("a.mp4", {"codec": "libx265", "b_frames": 3}),
        ("a.avi", {"codec": "mpeg4"}),
    ],
)
def test_any_encoding_gives_the_same_visits_at_the_right_times(site, tmp_path, walks, name, options):
    visits = site.scan(write_video(tmp_path / name, scene(walks, 15), **options)).visits
    assert [visit.person for visit in visits] == ["Ann", None, "Bob"]
    assert np.allclose([(v.start, v.end) for v in visits], [(w.start, w.end) for w in walks], atol=0.45)


def test_a_sub_stream_gives_the_same_visits_whatever_the_keyframes(site, tmp_path, walks):
    (tmp_path / "sub").mkdir()
    write_video(tmp_path / "sub/a.mp4", (cv2.resize(frame, (320, 180)) for frame in scene(walks, 15)))
    visits = site.scan(
        write_video(tmp_path / "a.mp4", scene(walks, 15), keyframe_seconds=5), substreams=tmp_path / "sub"
    ).visits
    assert [visit.person for visit in visits] == ["Ann", None, "Bob"]
    assert np.allclose([(v.start, v.end) for v in visits], [(w.start, w.end) for w in walks], atol=0.45)


@pytest.mark.parametrize("keyframe_seconds", [1, 2])
@pytest.mark.parametrize("widths_a_second", [3, 6, 9])
def test_somebody_crossing_the_view_is_one_visit_whenever_they_enter(
    site, tmp_path, cast, keyframe_seconds, widths_a_second
):
    starts, speed = (2.1, 7.35, 12.6, 17.85), 70 * widths_a_second

    def cross(frame, time):
        wide = cv2.resize(frame, (960, 360))
        crossing = [start for start in starts if 0 <= time - start < 1.3]
        return paste(wide, cast["Ann"][1], int(speed * (time - crossing[0])), 100) if crossing else wide

    video = write_video(tmp_path / "a.mp4", scene([], 22, cross), keyframe_seconds=keyframe_seconds)
    assert seen(site, video) == ["Ann"] * len(starts)


def test_a_still_person_stays_until_the_recording_ends(site, tmp_path, cast):
    frames = scene([], 5.9, lambda frame, time: paste(frame, cast["Ann"][1], 250, 100))
    (visit,) = site.scan(write_video(tmp_path / "a.mp4", frames)).visits
    assert (visit.person, visit.end) == ("Ann", pytest.approx(5.9, abs=0.05))


def test_scan_changes_nothing_unless_asked_and_keeps_a_file_once(site, tmp_path, walks):
    video = write_video(tmp_path / "door.mp4", scene(walks, 15))
    site.scan(video)
    assert (list(site.visits()), site.resources.context.buffer.slots()) == ([], [])
    site.scan(video, keep=True)
    site.scan(video, keep=True)
    assert [(visit.camera, visit.name) for visit in site.visits()] == [("door", "Bob"), ("door", None), ("door", "Ann")]
    assert len(site.resources.context.buffer.slots()) == 3


def test_two_faces_in_one_frame_never_get_the_same_name(site, tmp_path, cast):
    video = write_video(
        tmp_path / "a.mp4", scene([walk(cast["Ann"][1], 1, 4, 180), walk(cast["Ann"][2], 1, 4, 460)], 5)
    )
    assert sorted(seen(site, video), key=str) == ["Ann", None]


@pytest.mark.parametrize("second", ["Bob", "stranger"])
def test_a_track_that_jumps_to_another_person_is_split(site, tmp_path, cast, second):
    def swap(frame, time):
        return paste(frame, cast["Ann" if time < 3 else second][1], 200 + int(20 * time), 100)

    visits = site.scan(write_video(tmp_path / "a.mp4", scene([], 6, swap))).visits
    assert [visit.person for visit in visits] == ["Ann", "Bob" if second == "Bob" else None]
    assert np.allclose([visits[0].end, visits[1].start], 3, atol=0.4)


def test_somebody_who_takes_anothers_place_after_a_pause_does_not_lengthen_their_visit(site, tmp_path, cast):
    def relay(frame, time):
        return (
            frame if 2 <= time < 3.7 else paste(frame, cast["Ann" if time < 2 else "Bob"][1], 200 + int(20 * time), 100)
        )

    first, second = site.scan(write_video(tmp_path / "a.mp4", scene([], 6, relay))).visits
    assert (first.person, second.person) == ("Ann", "Bob")
    assert np.allclose([first.end, second.start], [2, 3.7], atol=LONGEST_GAP)


def test_a_person_standing_still_is_one_visit(site, tmp_path, cast):
    def stand(frame, time):
        return (
            paste(frame, cast["Ann"][1], int(100 + 60 * (min(time, 3) + max(0, time - 40))), 100)
            if 1 < time < 42
            else frame
        )

    (visit,) = site.scan(write_video(tmp_path / "a.mp4", scene([], 46, stand))).visits
    assert (visit.person, round(visit.start), round(visit.end)) == ("Ann", 1, 42)


def test_a_poster_raises_one_visit_through_darkness_and_being_covered(site, tmp_path, cast):
    def poster(frame, time):
        paste(frame, cast["stranger"][0], 250, 100)
        if 12 < time < 16:
            cv2.rectangle(frame, (200, 50), (400, 360), (50, 40, 30), -1)
        return frame // 40 if 3 < time < 8 else frame

    assert seen(site, write_video(tmp_path / "a.mp4", scene([], 20, poster))) == [None]


@pytest.mark.parametrize("pixels_a_second", [0, 60])
def test_the_same_short_visit_in_the_same_place_is_no_poster(site, tmp_path, cast, pixels_a_second):
    def call(frame, time):
        left = 250 + int(pixels_a_second * (time % 5))
        return paste(frame, cast["Ann"][1], left, 100) if 1.5 < time % 5 < 2.9 else frame

    assert seen(site, write_video(tmp_path / "a.mp4", scene([], 15, call))) == ["Ann"] * 3


def test_lights_switching_on_raise_nothing_and_hide_nobody(site, tmp_path, cast):
    frames = scene(
        [walk(cast["Ann"][1], 4.2, 6)], 7, lambda frame, time: frame // 8 if time < 2 or 3 < time < 4 else frame
    )
    assert seen(site, write_video(tmp_path / "a.mp4", frames)) == ["Ann"]


def test_infrared_grey_is_named(site, tmp_path, cast):
    def infrared(frame, time):
        grey = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (0, 0), 0.8) * 0.6
        return cv2.cvtColor(
            np.random.default_rng(int(25 * time)).normal(grey, 4).clip(0, 255).astype("u1"), cv2.COLOR_GRAY2BGR
        )

    assert seen(site, write_video(tmp_path / "a.mp4", scene([walk(cast["Ann"][1], 1, 4)], 5, infrared))) == ["Ann"]


@pytest.mark.parametrize(("area", "expected"), [({"zones": [LEFT_HALF]}, ["Ann"]), ({"masks": [LEFT_HALF]}, ["Bob"])])
def test_a_cameras_zones_and_masks_choose_who_is_seen(site, tmp_path, cast, area, expected):
    with site.resources.database.write() as connection:
        save_camera(connection, Camera(name="door", url="rtsp://127.0.0.1/door", **area))
    frames = scene([walk(cast["Ann"][1], 0, 3, 230), walk(cast["Bob"][1], 0, 3, 410)], 4)
    assert seen(site, write_video(tmp_path / "a.mp4", frames), camera="door") == expected


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_phone_video_is_read_upright(site, tmp_path, walks, turns):
    path = tmp_path / "phone.mp4"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "veryfast", "g": "25"})
        stream.set_display_rotation(90 * turns)
        stream.codec_context.width, stream.codec_context.height = (360, 640) if turns % 2 else (640, 360)
        for frame in scene(walks, 15):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.rot90(frame, -turns).copy(), "bgr24")))
        container.mux(stream.encode())
    assert seen(site, path) == ["Ann", None, "Bob"]


def test_a_change_of_resolution_and_a_jump_in_time_keep_one_visit(site, tmp_path, cast):
    frames = list(scene([walk(cast["Ann"][1], 1, 7)], 8))
    first = write_video(tmp_path / "1.ts", frames[:100])
    second = write_video(tmp_path / "2.ts", (cv2.resize(frame, (1280, 720)) for frame in frames[100:]))
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    (visit,) = site.scan(tmp_path / "both.ts").visits
    assert (visit.person, round(visit.start), round(visit.end)) == ("Ann", 1, 7)


def test_damaged_packets_cost_no_visit(site, tmp_path, walks):
    path = write_video(tmp_path / "a.ts", scene(walks, 15))
    data, random = bytearray(path.read_bytes()), np.random.default_rng(0)
    for place in random.integers(len(data) // 10, len(data), 8):
        data[place : place + 40] = random.bytes(40)
    path.write_bytes(data)
    assert [person for person in seen(site, path) if person] == ["Ann", "Bob"]


@pytest.mark.parametrize(("name", "options"), [("a.mkv", {}), ("a.mp4", {"movflags": "faststart"})])
def test_a_truncated_file_gives_what_it_holds_and_says_so(site, tmp_path, walks, name, options):
    path = write_video(tmp_path / name, scene(walks, 15), container_options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    result = site.scan(path)
    assert result.visits[0].person == "Ann"
    assert [skipped.file for skipped in result.skipped] == [str(path)]


def test_annotate_draws_a_box_only_while_somebody_is_there(site, tmp_path, walks):
    site.scan(write_video(tmp_path / "a.mp4", scene(walks, 5)), annotate=tmp_path / "out.mp4")
    green = [np.sum(frame[..., 1] > frame[..., 2].astype(int) + 80) for frame in video_frames(tmp_path / "out.mp4")]
    assert (len(green), green[10], green[60] > 300, green[110]) == (125, 0, True, 0)


def test_a_site_with_nobody_enrolled_sees_unknown_visits(tmp_path, walks):
    with Site(tmp_path / "empty") as site:
        assert seen(site, write_video(tmp_path / "a.mp4", scene(walks, 15))) == [None] * 3
