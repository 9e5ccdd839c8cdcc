import time

import pytest

from eigenwatch import Site
from eigenwatch.pipeline.record.upkeep import keep_up
from tests.support.footage import scene, walk, write_video
from tests.support.visits import pass_by, record, visit


@pytest.mark.parametrize(
    ("hours", "pictures", "buffered"),
    [(71, {"Ann": True, None: True}, 2), (73, {"Ann": True, None: False}, 0), (30 * 24 + 1, {}, 0)],
)
def test_faces_and_visits_expire_by_themselves(enrolled, cast, monkeypatch, hours, pictures, buffered):
    pass_by(enrolled, [cast["Ann"][1], cast["stranger"][0]])
    began = time.time()
    for hour in (*range(0, hours, 20), hours):
        monkeypatch.setattr(time, "time", lambda later=began + hour * 3600: later)
        keep_up(enrolled.resources.context)
    assert {each.name: each.has_picture for each in enrolled.visits()} == pictures
    assert len(enrolled.resources.context.buffer.slots()) == buffered


def test_the_oldest_visits_give_way_to_the_size_limit(tmp_path):
    with Site(tmp_path, keep={"visit_megabytes": 0.02}) as site:
        record(site, *(visit(f"{number:02}") for number in range(40)))
        keep_up(site.resources.context)
        kept = sorted(each.id for each in site.visits())
    assert 5 < len(kept) < 20
    assert kept == [f"{number:02}" for number in range(40 - len(kept), 40)]


def test_one_setting_keeps_nothing_about_unknown_people(enrolled, cast, tmp_path):
    pass_by(enrolled, cast["stranger"][:1])
    video = write_video(
        tmp_path / "a.mp4", scene([walk(cast["Ann"][1], 0, 3, 200), walk(cast["stranger"][1], 0, 3, 450)], 4)
    )
    with Site(enrolled.folder, weights=enrolled.settings.weights, keep={"unknown_people": False}) as site:
        assert len(site.scan(video, keep=True).visits) == 2
        list(site.identify(cast["stranger"][2], keep=True))
        assert [each.name for each in site.visits()] == ["Ann"]
        assert [entry.person for entry in site.resources.context.buffer.entries()] == [site.person("Ann").id]
