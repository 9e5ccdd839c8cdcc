"""Models, the named share and health."""

import time

from eigenwatch.storage.status import ProcessStatus, post_process
from tests.dashboard.served import named, unknown


def test_a_retrain_shows_what_it_learned_and_can_be_undone(neural, photos):
    people = [neural.enrol(f"Person {number}", theirs[0]) for number, theirs in enumerate(photos[:3])]
    owners = {
        neural.visit(photo): person for person, theirs in zip(people, photos, strict=False) for photo in theirs[1:5]
    }
    result = neural.site.retrain()
    assert result.published
    latest = neural.items("models")[0]
    learned = neural.items(f"models/{result.model}/learned")
    assert (latest["kind"], latest["record"]["added"]) == ("retrain", len(learned))
    assert learned and all(owners[sample["id"]] == sample["person"] for sample in learned)

    assert neural.admin.post("/api/models/rollback").json()["kind"] == "rollback"
    assert [person["learned"] for person in neural.items("people")] == [0, 0, 0]
    assert "no retrain to undo" in neural.admin.post("/api/models/rollback").text
    marks = neural.viewer.get("/api/named-share").json()["models"]
    assert [mark["kind"] for mark in marks] == ["rollback", "retrain"]


def test_the_named_share_counts_each_visit_in_its_step(served, photos):
    assert served.viewer.get("/api/named-share").json()["steps"] == []
    ann, now = served.enrol("Ann", photos[0][0]), time.time()
    unusable = unknown() | {"verdict": "unusable"}
    for hours, judged in [(30, named(ann)), (20, unknown()), (20, named(ann)), (20, unusable), (1, named(ann))]:
        served.visit(photos[0][0], start=now - hours * 3600, **judged)
    steps = served.viewer.get("/api/named-share?days=1").json()["steps"]
    assert [(step["named"], step["unknown"]) for step in steps if step["named"] + step["unknown"]] == [(1, 1), (1, 0)]


def test_health_names_the_services_that_are_missing(served):
    post_process(served.resources.status_cache, ProcessStatus("one", ["detect", "record"], {"detect": 3}, 0, None, 0.4))
    health = served.viewer.get("/api/health").json()
    assert health["missing"] == ["ingest", "recognize", "retrain"]
    assert health["processes"][0]["lag"] == {"detect": 3}
    assert 0 < health["disk"]["site"] < health["disk"]["total"]
