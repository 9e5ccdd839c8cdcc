import csv
import io
import os
import shutil
import subprocess
import sys
import threading

import cv2
import numpy as np
import pytest

from eigenwatch import Site
from eigenwatch.vision.photos import read_photo
from tests.support.footage import paste, scene, walk, write_video


@pytest.fixture
def people(tmp_path, cast):
    for name in ("Ann", "Bob"):
        (tmp_path / "people" / name).mkdir(parents=True)
        shutil.copy(cast[name][0], tmp_path / "people" / name)
    return tmp_path / "people"


def group_photo(path, *faces):
    """Each face is a photo and how much to enlarge it."""
    canvas, left = np.full((400, 700, 3), 90, np.uint8), 40
    for photo, scale in faces:
        pixels = cv2.resize(read_photo(photo).pixels, None, fx=scale, fy=scale)
        canvas[50 : 50 + len(pixels), left : left + pixels.shape[1]] = pixels
        left += pixels.shape[1] + 30
    cv2.imwrite(str(path), canvas)
    return path


def test_the_built_in_stack_enrols_identifies_and_scans(cli, people, cast, tmp_path):
    assert "Starting on the built-in stack" in cli("enroll", people).stderr
    assert [person["name"] for person in cli.json("people", "list")] == ["Ann", "Bob"]
    faces = cli.json("identify", cast["Ann"][0], cast["stranger"][0])
    assert [(face["person"], face["model"], len(face["box"])) for face in faces] == [("Ann", 2, 4), (None, 2, 4)]
    video = write_video(tmp_path / "door.mp4", scene([walk(cast["Bob"][0], 1, 4)], 5))
    (visit,) = cli.json("scan", video, "--keep", "--start", "2027-01-01T09:00Z", "--camera", "=gate")
    assert (visit["camera"], visit["person"], round(visit["start"]), round(visit["end"])) == ("=gate", "Bob", 1, 4)
    (row,) = csv.DictReader(io.StringIO(cli("visits", "--csv", "--person", "bob").stdout))
    assert (row["camera"], row["person"], row["start"][:18]) == ("'=gate", "Bob", "2027-01-01T09:00:0")
    assert cli.json("visits", "--since", "2027-01-01T09:01Z") == []


def test_each_bad_file_gets_one_line_and_the_batch_goes_on(cli, people, cast, tmp_path):
    bad = people / "Ann"
    (bad / "empty.jpg").touch()
    (bad / "text.jpg").write_text("not a picture")
    cv2.imwrite(str(bad / "wall.png"), np.full((200, 200), 128, np.uint8))
    (bad / "cut.jpg").write_bytes(cv2.imencode(".jpg", read_photo(cast["Ann"][1]).pixels)[1][:1500].tobytes())
    reasons = {"empty.jpg": "not a picture", "text.jpg": "not a picture", "wall.png": "no face", "cut.jpg": "damaged"}
    for command in (("enroll", people), ("identify", bad, tmp_path / "gone.jpg")):
        lines = cli(*command, status=1).stderr.splitlines()
        assert all(sum(name in line and reason in line for line in lines) == 1 for name, reason in reasons.items())
    assert "gone.jpg: No such file" in lines[-1]
    assert len(cli.json("people", "list")) == 2

    good = write_video(tmp_path / "good.mp4", scene([walk(cast["Bob"][0], 0, 2)], 2))
    (tmp_path / "cut.mp4").write_bytes(good.read_bytes()[:5000])
    empty = write_video(tmp_path / "empty.mp4", scene([], 1))
    result = cli("scan", tmp_path / "cut.mp4", tmp_path / "gone.mp4", empty, good, status=1)
    assert [line.removeprefix(f"{tmp_path}/") for line in result.stderr.splitlines()] == [
        "empty.mp4: no face found",
        "cut.mp4: not a video, or damaged",
        "gone.mp4: No such file or directory",
    ]
    assert "Bob" in result.stdout


def test_a_file_whose_name_is_not_utf8_is_read(cli, cast, tmp_path):
    shutil.copy(cast["Ann"][0], odd := tmp_path / os.fsdecode(b"caf\xe9.pgm"))
    cli("enroll", "--name", "Ann", odd)
    assert [face["person"] for face in cli.json("identify", odd)] == ["Ann"]


def test_of_several_faces_one_is_taken_only_if_it_dominates_or_matches(tmp_path, weights, cast):
    ann, bob, stranger = cast.values()
    with Site(tmp_path / "site", weights=weights) as site:
        row = group_photo(tmp_path / "row.png", (bob[0], 1.5), (stranger[0], 1.5), (ann[1], 1.5))
        assert "3 faces" in site.enroll(row, name="Ann").photos[0].reason
        assert site.people() == []
        site.enroll(group_photo(tmp_path / "near.png", (stranger[0], 1), (bob[1], 2.5)), name="Bob")
        upstaged = group_photo(tmp_path / "far.png", (stranger[1], 2.5), (ann[2], 1))
        assert [photo.status for photo in site.enroll(row, upstaged, ann[0], name="Ann").photos] == ["taken"] * 3
        assert [face.person for face in site.identify(ann[3], bob[3], stranger[3])] == ["Ann", "Bob", None]


def test_a_photo_that_looks_like_somebody_else_gets_a_warning(site, cast):
    assert site.enroll(cast["Ann"][1], name="Anne").photos[0].warning == "looks like Ann"
    assert site.enroll(cast["stranger"][0], name="Cy").photos[0].warning == ""


def test_two_faces_in_one_photo_never_get_the_same_name(site, cast, tmp_path):
    twins = group_photo(tmp_path / "twins.png", (cast["Ann"][1], 1.5), (cast["Ann"][2], 1.5))
    assert sorted((face.person for face in site.identify(twins)), key=str) == ["Ann", None]


def test_ctrl_c_in_a_scan_keeps_the_visit_in_progress(site, cast, tmp_path):
    video = write_video(
        tmp_path / "a.mp4", scene([], 20, lambda frame, time: paste(frame, cast["Ann"][1], int(20 * time), 90))
    )
    stop = threading.Event()
    (visit,) = site.scan(video, keep=True, stop=stop, progress=lambda share: share > 0.2 and stop.set()).visits
    assert (visit.person, visit.end < 10) == ("Ann", True)
    assert [(each.name, each.ended) for each in site.visits()] == [("Ann", True)]


def test_help_loads_no_heavy_library():
    code = "import sys, eigenwatch.cli; print({'numpy', 'pydantic', 'sqlalchemy', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
