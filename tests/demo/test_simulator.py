import csv
import json
import subprocess
import sys

import pytest

from eigenwatch.demo.simulator.camera import read_video
from eigenwatch.demo.simulator.labels import score_tracks
from eigenwatch.demo.simulator.truth import score_site
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.stack import built_in_stack


def simulate(*arguments):
    command = [sys.executable, "-m", "eigenwatch.demo.simulator", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def report(person, start, end, x=100, **more):
    return {"camera": "door", "person": person, "start": start, "end": end, "box": [x, 50, 60, 80]} | more


def test_a_crowds_labels_lie_on_its_faces(tmp_path):
    assert simulate("crowd", tmp_path, "--seconds", 12, "--fps", 2).returncode == 0
    frames, detector = list(read_video(tmp_path / "crowd.mp4")), built_in_stack().detector
    with (tmp_path / "crowd.csv").open() as file:
        near = [row for row in csv.DictReader(file) if int(row["width"]) >= 60]
    hits = 0
    for row in near:
        x, y, width, height = (int(row[key]) for key in ("x", "y", "width", "height"))
        around = frames[round(2 * float(row["time"]))][y - 20 : y + height + 20, x - 20 : x + width + 20]
        hits += bool(find_faces(detector, around))
    assert hits >= 0.7 * len(near) > 2
    assert any((tmp_path / "people").glob("*/1.jpg"))


def test_a_site_has_a_video_and_a_sub_stream_for_each_camera(tmp_path):
    assert (
        simulate("site", tmp_path, "--seconds", 1, "--cameras", "idle2", "--people", 3, "--substreams").returncode == 0
    )
    shapes = [next(read_video(folder / "idle2.mp4")).shape for folder in (tmp_path, tmp_path / "sub")]
    assert shapes == [(1080, 1920, 3), (360, 640, 3)]
    assert (len(list(tmp_path.glob("people/*/1.jpg"))), json.loads((tmp_path / "truth.json").read_text())) == (3, [])


@pytest.mark.parametrize(
    ("option", "reason"), [("--cameras", "no kind of camera"), ("--faces", "no folders of photos")]
)
def test_a_mistake_is_one_line(tmp_path, option, reason):
    (line,) = simulate("site", tmp_path, option, tmp_path / "attic").stderr.splitlines()
    assert reason in line


def test_a_site_is_scored_by_place_and_time_and_never_by_name():
    truth = [
        {"camera": "door", "person": person, "start": start, "end": start + 3, "x": 130}
        for person, start in (("Ann", 0), ("Bob", 10), (None, 20))
    ]
    reports = [report("Ann", 0.5, 3), report("Ann", 10, 13), report(None, 20, 23, x=900)]
    expected = {"visits": 3, "missed": 1, "extra": 1, "enrolled": 2, "right": 1, "wrong": 1}
    assert score_site(truth, reports) == expected


def test_labelled_footage_counts_each_kind_of_mistake(tmp_path):
    starts = {"Ann": 0, "Bob": 10, "Cy": 20, "Di": 30, "reflection-1": 40}
    rows = [f"{start + step},{person},100,50,60,80" for person, start in starts.items() for step in (0, 1, 2)]
    (labels := tmp_path / "door.csv").write_text("\n".join(["time,person,x,y,width,height", *rows]))
    reports = [report("Ann", 0, 1), report(None, 1, 2, stranger=False), report(None, 10, 12, stranger=True)]
    reports += [report("Bob", 20, 22), report(None, 30, 32, verdict="unknown"), report("Ann", 40, 42)]
    assert score_tracks(labels, {"Ann", "Bob"}, [*reports, report(None, 50, 52)]) == {
        "enrolled": 2,
        "named": 1,
        "wrong": 1,
        "called_strangers": 1,
        "strangers": 2,
        "strangers_caught": 1,
        "extra": 2,
    }
