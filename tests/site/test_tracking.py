"""One pass is one visit, and only a stranger is called one."""

from collections import Counter

import cv2
import numpy as np
import pytest

from eigenwatch import Camera, Site
from eigenwatch.demo.simulator.crowd import make_crowd
from eigenwatch.demo.simulator.labels import score_tracks
from tests.support.footage import paste, scene, video_frames, walk, write_video

COAT = (50, 40, 30)


@pytest.fixture(scope="module")
def doorway(test_data, tmp_path_factory):
    folder = test_data / "data/doorway"
    slower = video_frames(folder / "doorway.mp4")[::2]
    return folder, {
        30: folder / "doorway.mp4",
        15: write_video(tmp_path_factory.mktemp("door") / "a.mp4", slower, fps=15),
    }


def scored(folder, weights, people, video, labels):
    with Site(folder, weights=weights) as site:
        for person in people:
            site.enroll(person, name=person.name)
        return score_tracks(labels, {person.name for person in people}, [vars(v) for v in site.scan(video).visits])


@pytest.mark.parametrize("fps", [30, 15])
@pytest.mark.parametrize("share", [slice(None), slice(0, None, 2), slice(1, None, 2)], ids=["all", "half", "others"])
def test_at_a_real_doorway_the_enrolled_are_named_and_the_strangers_caught(doorway, weights, tmp_path, fps, share):
    folder, videos = doorway
    score = scored(tmp_path, weights, sorted((folder / "people").iterdir())[share], videos[fps], folder / "doorway.csv")
    assert score["enrolled"] + score["strangers"] == 11
    assert (score["named"], score["strangers_caught"]) == (score["enrolled"], score["strangers"])
    assert (score["wrong"], score["called_strangers"], score["extra"] <= 1) == (0, 0, True)


def test_a_crowd_that_crosses_and_turns_away_is_a_visit_a_person(lfw, room, each_weights, tmp_path):
    made = make_crowd(lfw, tmp_path / "made", seconds=30, background=room)
    score = scored(
        tmp_path / "site", each_weights, [*(made / "people").iterdir()], made / "crowd.mp4", made / "crowd.csv"
    )
    people = score["enrolled"] + score["strangers"]
    assert people > 15 and score["extra"] <= 0.1 * people
    assert (score["wrong"], score["named"] >= 0.85 * score["enrolled"]) == (0, True)


@pytest.fixture
def signers(test_data, weights, tmp_path):
    with Site(tmp_path / "site", weights=weights) as site:
        for name in "AB":
            site.enroll(test_data / f"data/odd/enrol-{name}.jpg", name=name)
        yield lambda clip: site.scan(test_data / "data/odd" / clip).visits


@pytest.mark.parametrize("clip", ["grain.mp4", "soft-night.mp4"])
def test_a_poor_picture_of_an_enrolled_person_is_one_visit_and_no_stranger(signers, clip):
    (visit,) = signers(clip)
    assert (visit.person in ("A", None), visit.stranger) == (True, False)


def test_of_two_alike_the_sharper_keeps_the_name(signers):
    visits = sorted(signers("two-alike.mp4"), key=lambda visit: visit.box[0])
    assert [(visit.person, visit.stranger) for visit in visits] == [("A", False), (None, False)]


def test_a_stranger_is_one_only_when_seen_well(enrolled, weights, cast, tmp_path):
    def smudge(frame, time):
        return cv2.GaussianBlur(frame, (0, 0), 3.5) if time > 4 else frame

    walks = [walk(cast["stranger"][0], 1, 3, 180), walk(cast["stranger"][1], 5, 7, 460)]
    visits = enrolled.scan(write_video(tmp_path / "a.mp4", scene(walks, 8, smudge))).visits
    assert [(visit.person, visit.stranger) for visit in visits] == [(None, True), (None, False)]


def test_a_stranger_s_reflection_is_no_second_stranger(enrolled, weights, cast, tmp_path):
    def glass(frame, time):
        frame[:, 320:] = cv2.convertScaleAbs(cv2.GaussianBlur(frame[:, 319::-1], (0, 0), 0.8), alpha=0.6)
        return frame

    visits = enrolled.scan(
        write_video(tmp_path / "a.mp4", scene([walk(cast["stranger"][0], 1, 4, 160)], 5, glass))
    ).visits
    assert sorted((visit.box[0] > 320, visit.stranger) for visit in visits) == [(False, True), (True, False)]


def test_a_photo_on_a_shirt_is_no_stranger(enrolled, weights, cast, tmp_path):
    def wear(frame, time):
        left = 100 + int(60 * time)
        return paste(paste(frame, cast["Ann"][1], left, 30), cast["stranger"][0], left, 210) if time > 1 else frame

    visits = enrolled.scan(write_video(tmp_path / "a.mp4", scene([], 4, wear))).visits
    assert Counter((visit.person, visit.stranger) for visit in visits) == {("Ann", False): 1, (None, False): 1}


@pytest.mark.parametrize("by", ["somebody", "a pillar"])
def test_a_face_that_is_hidden_for_nine_seconds_is_one_visit(site, cast, tmp_path, by):
    def hide(frame, time):
        left = 250 if by == "somebody" else int(np.interp(time, (1, 4, 10.5, 16), (30, 270, 270, 540)))
        if time > 1:
            paste(frame, cast["Ann"][1], left, 100)
        is_there = by == "a pillar" or 4 < time < 13
        return cv2.rectangle(frame, (240, 0), (380, 360), COAT, -1) if is_there else frame

    (visit,) = site.scan(write_video(tmp_path / "a.mp4", scene([], 16, hide))).visits
    assert (visit.person, round(visit.start), round(visit.end)) == ("Ann", 1, 16)


@pytest.mark.parametrize("away", [4, 13])
def test_somebody_who_stands_in_one_spot_three_times_has_three_visits(site, cast, tmp_path, away):
    def desk(frame, time):
        return paste(frame, cast["Ann"][1], 250, 100) if 1.5 < time % (5 + away) < 6.5 else frame

    visits = site.scan(write_video(tmp_path / "a.mp4", scene([], 17 + 2 * away, desk))).visits
    assert [visit.person for visit in visits] == ["Ann"] * 3


def test_a_poster_that_is_covered_for_long_has_one_visit(site, cast, tmp_path):
    def poster(frame, time):
        paste(frame, cast["stranger"][0], 250, 100)
        return cv2.rectangle(frame, (200, 50), (400, 360), COAT, -1) if 4 < time < 18 else frame

    assert len(site.scan(write_video(tmp_path / "a.mp4", scene([], 22, poster))).visits) == 1


def test_a_poster_has_no_second_visit_after_a_restart(site, cast, tmp_path):
    frames = scene([walk(cast["Ann"][1], 1, 3, 460)], 4, lambda frame, _: paste(frame, cast["stranger"][0], 60, 100))
    camera = Camera(name="hall", url=str(write_video(tmp_path / "a.mp4", frames)))
    for _ in range(2):
        with Site(site.folder, weights=site.settings.weights) as again:
            again.run([camera])
    assert Counter(visit.name for visit in site.visits()) == {"Ann": 2, None: 1}
