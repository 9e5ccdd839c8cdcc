from eigenwatch.storage import board
from eigenwatch.storage.board import CameraStatus, camera_statuses, post_camera, post_snapshot, snapshot
from tests.support.commands import eventually


def test_the_latest_post_is_found_by_key_and_by_prefix(adapters):
    for camera, state in (("door", "connecting"), ("door", "up"), ("a*[b]: ü", "down")):
        post_camera(adapters.board, CameraStatus(camera, state, since=1))
    post_snapshot(adapters.board, "door", b"picture")
    states = {name: status.state for name, status in camera_statuses(adapters.board).items()}
    assert states == {"door": "up", "a*[b]: ü": "down"}
    assert (snapshot(adapters.board, "door"), snapshot(adapters.board, "hall")) == (b"picture", None)
    assert len(adapters.board.under("camera/a*")) == 1
    assert adapters.board.under("process/") == []


def test_a_post_lapses_unless_it_is_repeated(adapters, monkeypatch):
    monkeypatch.setattr(board, "LIFETIME", 0.2)
    adapters.board.post("x/brief", b"1")
    monkeypatch.undo()
    adapters.board.post("x/lasting", b"2")
    eventually(lambda: adapters.board.get("x/brief") is None)
    assert adapters.board.under("x/") == [b"2"]
