import json

import pytest

from eigenwatch import Site
from eigenwatch.demo.simulator.site import make_site
from eigenwatch.demo.simulator.truth import score_site
from tests.support.footage import save_frame, video_frames, write_video

SIGNERS = {"again": "A", "brother": "A", "help": "A", "eat": "B", "night": "B"}


@pytest.fixture(scope="module")
def videos(test_data):
    return test_data / "data/video"


def scan_all(tmp_path, videos, enrol, **settings):
    with Site(tmp_path / "site", **settings) as site:
        for clip in enrol:
            site.enroll(save_frame(videos / f"signer-{clip}.mkv", 5, tmp_path / f"{clip}.jpg"), name=SIGNERS[clip])
        visits = site.scan(videos).visits
    signers = [(visit.camera.removeprefix("signer-"), visit.person) for visit in visits if "signer" in visit.camera]
    assert sorted(clip for clip, _ in signers) == sorted(SIGNERS)
    assert {visit.person for visit in visits if "signer" not in visit.camera} == {None}
    return dict(signers)


@pytest.mark.parametrize("enrol", [("again", "eat"), ("again",), ("eat",)])
def test_each_signer_clip_is_one_visit_with_the_right_name_or_none(tmp_path, videos, weights, enrol):
    known = {SIGNERS[clip] for clip in enrol}
    expected = {clip: name if name in known else None for clip, name in SIGNERS.items()}
    assert scan_all(tmp_path, videos, enrol, weights=weights) == expected


def test_the_built_in_stack_names_most_signers_and_none_wrongly(tmp_path, videos):
    named = {clip: name for clip, name in scan_all(tmp_path, videos, ("again", "eat")).items() if name}
    assert len(named) >= 4
    assert named.items() <= SIGNERS.items()


@pytest.mark.parametrize("neural", [True, False])
def test_a_cut_from_one_signer_to_the_other_is_two_visits(tmp_path, videos, weights, neural):
    frames = video_frames(videos / "signer-help.mkv") + video_frames(videos / "signer-night.mkv")
    with Site(tmp_path / "site", weights=weights if neural else None) as site:
        for clip in ("again", "eat"):
            site.enroll(save_frame(videos / f"signer-{clip}.mkv", 5, tmp_path / f"{clip}.jpg"), name=SIGNERS[clip])
        first, second = site.scan(write_video(tmp_path / "cut.mp4", frames)).visits
    assert first.person == "A"
    assert (second.person, round(second.start)) == ("B", 2)


@pytest.mark.parametrize(("clip", "people"), [("female-and-male", 2), ("male", 1)])
def test_people_who_lean_their_heads_far_over_keep_one_whole_visit(enrolled, videos, clip, people):
    visits = enrolled.scan(videos / f"head-pose-face-detection-{clip}.gif").visits
    assert [(visit.start, round(visit.end)) for visit in visits] == [(0, 5)] * people


def test_every_visit_of_a_simulated_site_is_found(neural_cli, lfw, room, tmp_path):
    made = make_site(lfw, tmp_path / "made", seed=11, seconds=25, cameras=["hall", "night"], background=room)
    neural_cli("enroll", made / "people")
    score = score_site(json.loads((made / "truth.json").read_text()), neural_cli.json("scan", *made.glob("*.mp4")))
    assert (score["missed"], score["extra"], score["wrong"]) == (0, 0, 0)
    assert score["right"] >= 0.8 * score["enrolled"]
