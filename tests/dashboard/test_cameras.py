"""Cameras through the API. Nothing here runs them."""

import time

import pytest

from eigenwatch.storage.status import CameraStatus, post_camera, post_snapshot

URL = "rtsp://ann:s3cr@t/#@camera.invalid/main"
SMALL = "http://camera.invalid/small?user=ann&password=s3cr"
TRIANGLE = [[0, 0], [1, 0], [1, 1]]


@pytest.fixture
def door(served):
    return served.admin.post("/api/cameras", json={"name": "a/b#+", "url": URL, "substream": SMALL}).json()


def change(served, camera, **changes):
    return served.admin.patch(f"/api/cameras/{camera['id']}", json=changes)


def test_passwords_are_in_no_answer(served, door):
    answers = [
        served.admin.get("/api/cameras"),
        served.admin.get("/api/audit"),
        served.admin.post("/api/cameras", json={"name": "a/b#+", "url": URL}),
        served.admin.post("/api/cameras", json={"url": URL}),
        change(served, door, url=URL.replace("rtsp", "ftp")),
        change(served, door, url=URL.removeprefix("rtsp://")),
    ]
    assert [answer.status_code for answer in answers] == [200, 200, 422, 422, 422, 422]
    assert "s3cr" not in str(door) + "".join(answer.text for answer in answers)
    assert door["url"] == "rtsp://ann:***@camera.invalid/main"
    assert "camera.invalid" not in served.viewer.get("/api/cameras").text


def test_editing_zones_keeps_the_passwords(served, door):
    change(served, door, zones=[TRIANGLE]).raise_for_status()
    change(served, door, url=door["url"], substream=door["substream"], masks=[TRIANGLE]).raise_for_status()
    [stored] = served.resources.cameras()
    assert (stored.url, stored.substream, len(stored.zones), len(stored.masks)) == (URL, SMALL, 1, 1)


@pytest.mark.parametrize("key", ["url", "substream"])
def test_a_stored_password_does_not_follow_a_new_address(served, door, key):
    moved = change(served, door, **{key: door[key].replace("camera.", "other.")})
    assert moved.status_code == 422 and "type the password" in moved.text
    change(served, door, **{key: "rtsp://other.invalid/main"}).raise_for_status()
    assert getattr(served.resources.cameras()[0], key) == "rtsp://other.invalid/main"


@pytest.mark.parametrize(
    "url", ["/srv/clip.mp4", "clip.mp4", "file:///srv/clip.mp4", "concat:a|b", "webcam:/srv/clip", " "]
)
def test_a_file_on_the_server_cannot_be_a_camera(served, door, url):
    assert served.admin.post("/api/cameras", json={"name": "new", "url": url}).status_code == 422
    assert change(served, door, substream=url).status_code == 422


def test_state_and_picture_come_from_the_status_cache(served, door):
    assert door["state"] == "stopped"
    post_camera(
        served.resources.status_cache, CameraStatus(door["name"], "down", time.time(), "wrong user name or password")
    )
    post_camera(served.resources.status_cache, CameraStatus("given", "up", time.time(), frames=7))
    post_snapshot(served.resources.status_cache, "given", b"picture")
    down, given = served.items("cameras")
    assert (down["state"], down["reason"], down["editable"]) == ("down", "wrong user name or password", True)
    assert (given["frames"], given["editable"]) == (7, False)
    assert served.viewer.get(f"/api/cameras/{given['id']}/picture").content == b"picture"
    served.admin.delete(f"/api/cameras/{door['id']}").raise_for_status()
    assert [camera["name"] for camera in served.items("cameras")] == ["given"]
