"""Listing, exporting and correcting visits, and the review queue."""

import csv
import io

from tests.dashboard.served import AWKWARD_NAMES, named, unknown
from tests.support.commands import eventually

NOON = 1_800_000_000.1234567


def ids(visits):
    return [visit["id"] for visit in visits]


def review(served):
    def grouped():
        queue = served.admin.get("/api/review").json()
        return not queue["ungrouped"] and queue

    return [(group["name"], set(ids(group["visits"]))) for group in eventually(grouped)["items"]]


def test_paging_gives_each_visit_once_even_with_equal_times(served, photos):
    made = [served.visit(photos[0][0], start=NOON + number // 3, **unknown()) for number in range(7)]
    seen, query = [], {"limit": 2}
    while query.get("after", True):
        page = served.viewer.get("/api/visits", params=query).json()
        seen, query["after"] = seen + ids(page["items"]), page["next"]
    assert seen == made[::-1]


def test_filters(served, photos):
    ann = served.enrol("Ann", photos[0][0])
    early = served.visit(photos[0][1], "entrée", NOON, **named(ann))
    late = served.visit(photos[0][1], "yard", NOON + 3600, **named(ann))
    stranger = served.visit(photos[1][0], "yard", NOON + 60, **unknown(ann))
    assert ids(served.items("visits", person=ann)) == [late, early]
    assert ids(served.items("visits", camera="entre\u0301e")) == [early]
    assert ids(served.items("visits", since="2027-01-15T09:00:30+01:00", until="2027-01-15T08:30Z")) == [stranger]
    [shown] = served.items("visits", camera="yard", verdict="unknown")
    assert (shown["name"], shown["nearest_name"], shown["start"][:19]) == (None, "Ann", "2027-01-15T08:01:00")
    assert shown["reason"]
    assert served.admin.get("/api/visits?since=soon").json()["detail"].startswith("since: ")


def test_names_stay_text_in_csv(served, photos):
    for name, theirs in zip(AWKWARD_NAMES, photos, strict=False):
        served.visit(theirs[0], camera=name, **named(served.enrol(name, theirs[0])))
    rows = list(csv.DictReader(io.StringIO(served.viewer.get("/api/visits.csv").content.decode("utf-8-sig"))))
    expected = [name.replace("=1", "'=1") for name in reversed(AWKWARD_NAMES)]
    assert [row["person"] for row in rows] == [row["camera"] for row in rows] == expected
    assert len(served.viewer.get("/api/visits.csv", params={"camera": "a/b#+"}).text.splitlines()) == 2


def test_corrections_reach_the_visit_the_samples_and_the_audit_log(served, photos):
    ann = served.enrol("Ann", photos[0][0])
    wrong, junk = (served.visit(photo, **named(ann)) for photo in photos[1][:2])
    served.admin.post("/api/visits/reject", json={"visits": [wrong]}).raise_for_status()
    assert served.admin.get(f"/api/visits/{wrong}").json()["verdict"] == "unknown"
    assert served.admin.post("/api/visits/confirm", json={"visits": [wrong]}).status_code == 422
    bob = served.admin.post("/api/visits/confirm", json={"visits": [wrong, wrong], "name": "Bob"}).json()["person"]
    served.admin.post("/api/visits/dismiss", json={"visits": [junk]}).raise_for_status()
    assert [(visit["id"], visit["name"], visit["authority"]) for visit in served.items("visits")] == [
        (wrong, "Bob", "operator")
    ]
    assert [(sample["id"], sample["origin"]) for sample in served.items(f"people/{bob}/samples")] == [
        (wrong, "confirmed")
    ]
    log = served.items("audit", limit=4)
    assert [entry["action"] for entry in log] == ["dismiss", "confirm", "reject", "enrol"]
    assert all(entry["actor"].startswith("token ") for entry in log) and log[3]["names"][ann] == "Ann"


def test_review_groups_doubtful_visits_and_recurring_strangers(neural, photos):
    ann = neural.enrol("Ann", photos[0][0])
    neural.visit(photos[0][1], **named(ann))
    doubtful = {
        neural.visit(photos[0][2], **unknown(ann, 3.5)),
        neural.visit(photos[0][3], **named(ann) | {"score": 4.1}),
    }
    regular = {neural.visit(photo, **unknown(ann)) for photo in photos[1][:3]}
    neural.visit(photos[2][0], **unknown(ann))
    assert review(neural) == [(None, regular), ("Ann", doubtful)]

    neural.admin.post("/api/visits/confirm", json={"visits": list(doubtful), "person": ann}).raise_for_status()
    neural.admin.post("/api/visits/confirm", json={"visits": list(regular), "name": "Bob"}).raise_for_status()
    assert review(neural) == []


def test_review_never_groups_two_faces_of_one_frame(served, photos):
    first = served.visit(photos[0][0], **unknown())
    served.visit(photos[0][0], beside=[first], **unknown())
    assert review(served) == []
    served.visit(photos[0][0], **unknown())
    assert [len(visits) for _, visits in review(served)] == [2]


def test_a_rejected_suggestion_is_not_made_again(served, photos):
    visit = served.visit(photos[1][0], **unknown(served.enrol("Ann", photos[0][0]), 3.9))
    assert review(served) == [("Ann", {visit})]
    served.admin.post("/api/visits/reject", json={"visits": [visit]}).raise_for_status()
    assert review(served) == []
