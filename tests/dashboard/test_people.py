"""Enrolling, editing, exporting and forgetting through the API."""

import io
import json
import zipfile
from unittest.mock import Mock
from urllib.parse import unquote

import pytest

from eigenwatch.common.errors import UnavailableError
from tests.dashboard.served import AWKWARD_NAMES, named, two_faces


def test_a_photo_of_two_people_needs_a_choice(neural, photos):
    files = {"photo": ("both.png", two_faces(photos[0][0], photos[1][0]))}
    refused = neural.admin.post("/api/people", data={"name": "Ann"}, files=files)
    assert refused.status_code == 422 and refused.json()["detail"].startswith("both.png: 2 faces")
    faces = neural.admin.post("/api/faces", files=files).json()["items"]
    right = next(index for index, face in enumerate(faces) if face["box"][0] > 200)
    neural.admin.post("/api/people", data={"name": "Bob", "face": right}, files=files).raise_for_status()
    assert [face.person for face in neural.site.identify(photos[0][1], photos[1][1])] == [None, "Bob"]


def test_each_photo_gets_its_own_outcome(served, photos):
    files = [("photo", ("a.JPG", photos[0][0].read_bytes()))] * 2 + [("photo", ("notes.txt", b"hello"))]
    answer = served.admin.post("/api/people", data={"name": "Ann"}, files=files).json()
    assert [photo["status"] for photo in answer["photos"]] == ["taken", "already enrolled", "refused"]
    assert "not a picture" in answer["photos"][2]["reason"]


def test_search_and_paging(served, photos):
    for name, theirs in zip(("Straße", "ann", "100%"), photos, strict=False):
        served.enrol(name, theirs[0])
    first = served.viewer.get("/api/people?limit=2").json()
    rest = served.items("people", after=first["next"])
    assert [person["name"] for person in first["items"] + rest] == ["100%", "ann", "Straße"]
    assert [[each["name"] for each in served.items("people", search=text)] for text in ("%", "ANN")] == [
        ["100%"],
        ["ann"],
    ]


def test_rename_merge_and_remove_a_sample(served, photos):
    ann, twin = served.enrol("Ann", photos[0][0]), served.enrol("Annie", photos[0][1])
    served.visit(photos[0][2], **named(twin))
    assert "merge them" in served.admin.patch(f"/api/people/{twin}", json={"name": "ann"}).json()["detail"]
    served.admin.post(f"/api/people/{twin}/merge", json={"into": ann}).raise_for_status()
    served.admin.patch(f"/api/people/{ann}", json={"name": "Ann Lee"}).raise_for_status()
    first, second = served.items(f"people/{ann}/samples")
    served.admin.delete(f"/api/people/{ann}/samples/{first['id']}").raise_for_status()
    [person] = served.items("people")
    assert (person["name"], person["photos"], bool(person["last_seen"])) == ("Ann Lee", 1, True)
    remaining = served.viewer.get(f"/api/people/{ann}/samples/{second['id']}/picture").content
    assert served.viewer.get(f"/api/people/{ann}/picture").content == remaining


def test_consent_and_expiry(served, photos):
    path = f"/api/people/{served.enrol('Ann', photos[0][0])}"
    consent = {"consent": "form 12", "expires": "2999-01-01T00:00:00Z"}
    served.admin.put(f"{path}/consent", json=consent).raise_for_status()
    assert "has passed" in served.admin.put(f"{path}/consent", json=consent | {"expires": "2001-01-01"}).text
    assert consent.items() <= served.viewer.get(path).json().items()


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "../../up"])
def test_an_export_has_a_harmless_file_name(served, photos, name):
    response = served.admin.get(f"/api/people/{served.enrol(name, photos[0][0])}/export")
    file = unquote(response.headers["content-disposition"].partition("UTF-8''")[2])
    assert file.endswith(".zip") and not set(file) & set('/\\<>"#=') and not file.startswith(".")
    assert json.loads(zipfile.ZipFile(io.BytesIO(response.content)).read("person.json"))["name"] == name


def test_forgetting_leaves_no_name_and_asks_for_a_retrain(served, photos):
    zed = served.enrol("Zebulon", photos[0][0])
    visit = served.visit(photos[0][1], **named(zed))
    served.admin.get(f"/api/people/{zed}/export").raise_for_status()
    served.admin.delete(f"/api/people/{zed}").raise_for_status()
    for path in (f"people/{zed}", f"people/{zed}/picture", f"visits/{visit}/picture"):
        assert served.admin.get(f"/api/{path}").status_code == 404
    assert [entry["action"] for entry in served.items("audit") if entry["subject"] == zed] == [
        "forget",
        "export",
        "enrol",
    ]
    assert b"Zebulon" not in b"".join(file.read_bytes() for file in served.site.folder.glob("site.db*"))
    assert served.admin.get("/api/retrain").json() == {"requested": True, "available": False}


def test_a_forgetting_that_cannot_finish_says_so_and_can_be_repeated(served, photos, monkeypatch):
    path = f"/api/people/{served.enrol('Zebulon', photos[0][0])}"
    with monkeypatch.context() as patch:
        patch.setattr(served.resources.database, "scrub", Mock(side_effect=UnavailableError("the disk is full")))
        failed = served.admin.delete(path)
    assert failed.status_code == 503 and "not finished: the disk is full" in failed.text
    assert [served.admin.delete(path).status_code for _ in range(2)] == [204, 404]
