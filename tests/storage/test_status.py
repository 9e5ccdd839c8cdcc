from eigenwatch.storage import status
from eigenwatch.storage.status import CameraStatus, camera_statuses, post_camera, post_snapshot, snapshot
from tests.support.commands import eventually


def test_the_latest_post_is_found_by_key_and_by_prefix(adapters):
    for camera, state in (("door", "connecting"), ("door", "up"), ("a*[b]: ü", "down")):
        post_camera(adapters.status_cache, CameraStatus(camera, state, since=1))
    post_snapshot(adapters.status_cache, "door", b"picture")
    states = {name: status.state for name, status in camera_statuses(adapters.status_cache).items()}
    assert states == {"door": "up", "a*[b]: ü": "down"}
    assert (snapshot(adapters.status_cache, "door"), snapshot(adapters.status_cache, "hall")) == (b"picture", None)
    assert len(adapters.status_cache.under("camera/a*")) == 1
    assert adapters.status_cache.under("process/") == []


def test_a_post_lapses_unless_it_is_repeated(adapters, monkeypatch):
    monkeypatch.setattr(status, "LIFETIME", 0.2)
    adapters.status_cache.post("x/brief", b"1")
    monkeypatch.undo()
    adapters.status_cache.post("x/lasting", b"2")
    eventually(lambda: adapters.status_cache.get("x/brief") is None)
    assert adapters.status_cache.under("x/") == [b"2"]
