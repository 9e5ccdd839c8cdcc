"""Files as recorders and badly mounted cameras really make them."""

import io
import itertools
import os
import time
from datetime import UTC, datetime
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from eigenwatch import Site
from eigenwatch.common.errors import InputError
from eigenwatch.vision.photos import read_photo
from tests.support.footage import scene, video_frames, walk, write_video

LEFT_HALF = [(0, 0), (0.5, 0), (0.5, 1), (0, 1)]


def record(path, *tracks, pixel=None, tuning="", numbers=None, **metadata):
    """`numbers` are the frames' times, in 25ths of a second."""
    with av.open(str(path), "w") as container:
        container.metadata.update(metadata)
        streams = [
            container.add_stream("libx264", 25, {"preset": "veryfast", "x264-params": f"keyint=25{tuning}"})
            for _ in tracks
        ]
        for stream, frames in zip(streams, tracks, strict=True):
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            if pixel:
                stream.codec_context.sample_aspect_ratio = pixel
        for number, frames in zip(numbers or itertools.count(), zip(*tracks, strict=True), strict=False):
            for stream, pixels in zip(streams, frames, strict=True):
                frame = av.VideoFrame.from_ndarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2YUV_I420), "yuv420p")
                frame.pts = number
                container.mux(stream.encode(frame))
        for stream in streams:
            container.mux(stream.encode())
    return path


def turned(frames, turns):
    return [np.rot90(frame, turns).copy() for frame in frames]


def seen(site, video, **options):
    result = site.scan(video, **options)
    assert (result.skipped, result.faceless) == ([], [])
    return result.visits


@pytest.fixture(scope="module")
def ann(cast):
    return list(scene([walk(cast["Ann"][1], 0.4, 2.6, 230)], 3))


@pytest.fixture(scope="module")
def bob(cast):
    return list(scene([walk(cast["Bob"][1], 0.4, 2.6, 410)], 3))


def assert_same_visit(site, tmp_path, frames, odd, **options):
    (expected,), (visit,) = seen(site, record(tmp_path / "plain.mp4", frames)), seen(site, odd, **options)
    assert visit.person == expected.person is not None
    assert (visit.start, visit.end) == pytest.approx((expected.start, expected.end), abs=0.35)
    assert visit.box == pytest.approx(expected.box, abs=expected.box[2] / 4)


@pytest.mark.parametrize(
    ("name", "size", "pixel", "options"),
    [
        ("a.mp4", (320, 360), Fraction(2), {}),
        ("a.ts", (640, 180), Fraction(1, 2), {}),
        ("a.mkv", (320, 360), None, {"aspect": "16:9"}),
    ],
)
def test_a_squeezed_picture_is_stretched(site, tmp_path, ann, name, size, pixel, options):
    frames = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in ann]
    assert_same_visit(site, tmp_path, ann, record(tmp_path / name, frames, pixel=pixel), **options)


@pytest.mark.parametrize("tuning", [":tff=1", ""], ids=["declared", "undeclared"])
def test_an_interlaced_picture_loses_its_combs(site, tmp_path, ann, tuning):
    woven = [frame.copy() for frame in ann]
    for frame in woven:
        frame[1::2] = np.roll(frame[1::2], 14, axis=1)
    video = record(tmp_path / "a.ts", woven, tuning=tuning)
    assert_same_visit(site, tmp_path, ann, video)
    site.scan(video, annotate=tmp_path / "out.mp4")
    shown = video_frames(tmp_path / "out.mp4")[-1].astype(int)
    assert np.abs(shown[1::2] - shown[::2]).max() < 50


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turn_is_found_and_nothing_before_it_is_lost(site, tmp_path, ann, turns):
    assert_same_visit(site, tmp_path, ann, video := record(tmp_path / "a.mp4", turned(ann, turns)))
    site.scan(video, keep=True, annotate=tmp_path / "out.mp4")
    assert [visit.name for visit in site.visits()] == ["Ann"]
    assert np.abs(video_frames(tmp_path / "out.mp4")[0].astype(int) - ann[0]).mean() < 5


def test_rotate_overrides_the_faces(site_cli, site, tmp_path, ann):
    video = record(tmp_path / "a.mp4", turned(ann, 1))
    assert [visit["person"] for visit in site_cli.json("scan", video, "--rotate", "90")] == ["Ann"]
    assert not any(visit.person for visit in site.scan(video, rotate=270).visits)
    with pytest.raises(InputError, match="rotate"):
        site.scan(video, rotate=45)


def test_zones_are_upright(site, tmp_path, ann, bob):
    site.add_camera("door", "rtsp://127.0.0.1/door", zones=[LEFT_HALF])
    assert [each.person for each in seen(site, record(tmp_path / "door.mp4", turned(bob + ann, 2)))] == ["Ann"]


@pytest.mark.parametrize("odd_first", [True, False])
def test_one_odd_face_does_not_turn_an_upright_recording(site, tmp_path, ann, bob, odd_first):
    frames = turned(bob, 2) + ann if odd_first else ann + turned(bob, 2)
    named = [each for each in seen(site, record(tmp_path / "a.mp4", frames)) if each.person]
    assert [(each.person, each.box[0] < 320) for each in named] == [("Ann", True)]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
def test_a_recorder_that_paused_keeps_its_times_and_nobody_stays_through_the_pause(site, tmp_path, ann, name):
    numbers = [*range(50), *range(15000, 15025)]
    first, second = seen(site, record(tmp_path / name, ann, numbers=numbers))
    assert (first.person, second.person) == ("Ann", "Ann")
    assert (first.end, second.start) == pytest.approx((2, 600), abs=0.5)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_every_video_track_is_scanned(site, tmp_path, ann, bob, name):
    video = record(tmp_path / name, ann, list(scene([], 3)), bob)
    assert sorted(visit.person for visit in seen(site, video)) == ["Ann", "Bob"]


def test_a_camera_watches_the_track_that_it_is_given_and_doctor_tells_of_the_others(site_cli, site, tmp_path, ann, bob):
    video = record(tmp_path / "a.mp4", ann, bob)
    site.add_camera("both", str(video))
    site.run([site.add_camera("second", str(video), track=2)])
    assert [visit.name for visit in site.visits()] == ["Bob"]
    found = {each["check"]: each["detail"] for each in site_cli.json("doctor")}
    assert ("2 video tracks" in found["camera both"], "tracks" in found["camera second"]) == (True, False)


@pytest.mark.parametrize(("stated", "year"), [("2021", 2021), ("1970", 2023), ("2099", 2023)])
def test_a_creation_time_is_believed_only_if_it_can_be_true(site, tmp_path, ann, stated, year):
    video = record(tmp_path / "a.mkv", ann, creation_time=f"{stated}-06-01T12:00:00Z")
    os.utime(video, (0, datetime(2023, 6, 1, tzinfo=UTC).timestamp()))
    site.scan(video, keep=True)
    assert [datetime.fromtimestamp(visit.start, UTC).year for visit in site.visits()] == [year]


@pytest.fixture
def in_berlin():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("in_berlin")
@pytest.mark.parametrize(("start", "why"), [("2026-10-25T02:30", "came twice"), ("2026-03-29T02:30", "never came")])
def test_a_start_that_the_clocks_showed_twice_or_never_needs_its_offset(site_cli, site, tmp_path, start, why):
    video = write_video(tmp_path / "a.mp4", scene([], 1))
    message = site_cli("scan", video, "--start", start, status=1).stderr
    assert all(part in message for part in (why, f"{start}:00+01:00", f"{start}:00+02:00"))
    assert site.scan(video, start=datetime.fromisoformat(f"{start}+01:00")).skipped == []


@pytest.mark.parametrize("progressive", [False, True])
def test_a_jpeg_may_lack_its_end_marker_but_none_of_its_picture(ann, progressive):
    Image.fromarray(ann[40]).save(file := io.BytesIO(), "JPEG", progressive=progressive)
    whole = file.getvalue()
    for lacking in (1, 2):
        assert np.array_equal(read_photo(whole[:-lacking]).pixels, read_photo(whole).pixels)
    for length in (len(whole) // 3, len(whole) // 2, len(whole) - 200):
        with pytest.raises(InputError, match="damaged"):
            read_photo(whole[:length])


@pytest.mark.usefixtures("in_berlin")
def test_every_sample_of_an_odd_file_gives_its_right_result(tmp_path, test_data, weights):
    odd = test_data / "data/odd"
    right = {
        "2cif-704x240.mp4": ["A"],
        "clock-2036.mp4": ["A"],
        "dahua.dav": ["A"],
        "gap-5min.mkv": ["A", "B"],
        "grain.mp4": ["A"],
        "half-width-352x576.mp4": ["B"],
        "interlaced.ts": ["A"],
        "rotated-180.mp4": ["A"],
        "rotated-90.mp4": ["A"],
        "soft-night.mp4": [None],
        "two-alike.mp4": ["A", None],
        "two-tracks.mp4": ["A", "B"],
    }
    with Site(tmp_path / "site", weights=weights) as site:
        for name in "AB":
            site.enroll(odd / f"enrol-{name}.jpg", name=name)
        assert [face.person for face in site.identify(odd / "no-end-marker.jpg")] == ["A"]
        videos = [path for path in odd.iterdir() if path.suffix not in (".jpg", ".md")]
        visits = {path.name: sorted(seen(site, path), key=lambda each: str(each.person)) for path in videos}
        assert {name: [each.person for each in found] for name, found in visits.items()} == right
        assert not any(each.stranger for found in visits.values() for each in found)
        assert [round(each.start) for each in visits["gap-5min.mkv"]] == [0, 302]
        assert visits["two-alike.mp4"][0].box[0] < 640
        site.scan(odd / "dahua.dav", odd / "clock-2036.mp4", keep=True)
        starts = {visit.camera: visit.start for visit in site.visits()}
    assert starts["dahua"] == pytest.approx(datetime.fromisoformat("2027-01-02T12:00").timestamp(), abs=1)
    assert starts["clock-2036"] == pytest.approx((odd / "clock-2036.mp4").stat().st_mtime, abs=3)
