import base64
import contextlib
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import cv2
import pytest

from eigenwatch import Camera
from eigenwatch.common.codec import Picture
from eigenwatch.pipeline.ingest import connection
from eigenwatch.storage.status import snapshot
from tests.pipeline.ingest.cameras import named_after, running, status
from tests.support.commands import eventually, free_port
from tests.support.footage import paste, scene, walk, write_video
from tests.support.rtsp import RtspServer

PASSWORD = "p@ss#w/o%rd"  # mediamtx refuses any with a colon, which the HTTP camera below covers


@pytest.fixture
def server(tmp_path):
    with contextlib.closing(RtspServer(tmp_path, PASSWORD)) as server:
        yield server


@pytest.fixture(scope="module")
def ann_walks(tmp_path_factory, cast):
    return write_video(tmp_path_factory.mktemp("clips") / "ann.mp4", scene([walk(cast["Ann"][1], 1, 3)], 6))


@pytest.fixture(scope="module")
def bob_stays(tmp_path_factory, cast):
    frames = scene([], 2, lambda frame, time: paste(frame, cast["Bob"][1], 200 + int(40 * abs(time - 1)), 100))
    return write_video(tmp_path_factory.mktemp("clips") / "bob.mp4", frames)


@pytest.mark.parametrize(("codec", "with_substream"), [("libx264", False), ("libx265", False), ("libx264", True)])
def test_live_rtsp_gives_the_visits_that_scan_does(site, server, tmp_path, cast, codec, with_substream):
    walks = [walk(cast["Ann"][1], 7, 9), walk(cast["stranger"][0], 11.5, 12.8, 200), walk(cast["Bob"][1], 12, 14, 450)]
    video = write_video(tmp_path / "door.mp4", scene(walks, 17), codec=codec, keyframe_seconds=1 + with_substream)
    camera = Camera(name="door", url=server.url("door", PASSWORD))
    if with_substream:
        small = write_video(tmp_path / "small.mp4", (cv2.resize(frame, (320, 180)) for frame in scene(walks, 17)))
        camera = camera.model_copy(update={"substream": server.url("small", PASSWORD)})
        server.publish("small", small)
    publisher = server.publish("door", video)
    began = float(eventually(lambda: publisher.stdout))
    with running(site, camera):
        status(site, "door", "up")
        assert eventually(lambda: snapshot(site.resources.status_cache, "door")).startswith(b"\xff\xd8")
        publisher.process.wait()
        status(site, "door", "down")
    live, scanned = list(site.visits())[::-1], site.scan(video).visits
    assert [visit.name for visit in live] == [visit.person for visit in scanned] == ["Ann", None, "Bob"]
    assert [visit.start - began for visit in live] == pytest.approx([visit.start for visit in scanned], abs=1.5)


def test_a_camera_comes_back_from_every_fault_and_disturbs_no_other(
    site, server, ann_walks, tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(connection, "PATIENCE", 5)
    (tmp_path / "other").mkdir()
    with contextlib.closing(RtspServer(tmp_path / "other")) as other:
        other.publish("steady", ann_walks, loops=60)
        cameras = [
            Camera(name="steady", url=other.url("steady")),
            Camera(name="flaky", url=server.url("flaky", PASSWORD)),
            Camera(name="locked", url=server.url("flaky", "wr@ng")),
            Camera(name="absent", url=f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/x"),
        ]
        with running(site, *cameras):
            assert "no stream at this path" in status(site, "flaky", "down").reason
            assert "password" in status(site, "locked", "down").reason
            assert "refused" in status(site, "absent", "down").reason
            steady_since = status(site, "steady", "up").since

            publisher = server.publish("flaky", ann_walks, loops=60)
            named_after(site, "flaky", 0)
            status(site, "flaky", "up")
            server.server.process.send_signal(signal.SIGSTOP)
            assert "no picture" in status(site, "flaky", "down").reason
            named_after(site, "steady", time.time() - 3)

            server.server.close()
            publisher.close()
            server.start()
            server.publish("flaky", ann_walks, loops=60)
            named_after(site, "flaky", time.time())
            assert status(site, "steady", "up").since == steady_since
    assert "flaky" in caplog.text
    assert not any(secret in caplog.text for secret in (PASSWORD, quote(PASSWORD, safe=""), "wr@ng", "wr%40ng"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_run_picks_up_an_enrolment_and_closes_open_visits_when_stopped(site_cli, server, bob_stays, cast, how):
    server.publish("hall", bob_stays, loops=100)
    run = site_cli.start("run", "--json", f"hall={server.url('hall', quote(PASSWORD, safe=''))}")
    eventually(lambda: run.records)
    assert "is using" in site_cli("run", status=1).stderr
    site_cli("enroll", "--name", "Bob", cast["Bob"][0])
    eventually(lambda: run.records[-1]["person"] == "Bob", 30)
    assert run.stop(how) == 0
    assert [(visit["camera"], visit["person"], visit["ended"]) for visit in site_cli.json("visits")] == [
        ("hall", "Bob", True)
    ]
    assert run.records[-1]["ended"]


@pytest.mark.parametrize("password", ["p@ss#w/o%r:d", "100%40:x", "8/é ?"])
def test_an_http_camera_gets_its_password_as_it_was_typed(site, cast, password):
    class Mjpeg(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(f"admin:{password}".encode()).decode():
                self.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="camera"\r\n\r\n')
                return
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=b\r\n\r\n")
            with contextlib.suppress(OSError):
                for frame in scene([walk(cast["Ann"][1], 0, 3)], 3):
                    self.wfile.write(b"--b\r\nContent-Type: image/jpeg\r\n\r\n" + Picture(frame).jpeg + b"\r\n")
                    time.sleep(0.04)

    with ThreadingHTTPServer(("127.0.0.1", 0), Mjpeg) as http:
        threading.Thread(target=http.serve_forever, daemon=True).start()
        with running(site, Camera(name="web", url=f"http://admin:{password}@127.0.0.1:{http.server_port}/video")):
            assert named_after(site, "web", 0)[0].name == "Ann"
        http.shutdown()


def test_run_ends_when_its_files_do(site, site_cli, ann_walks):
    result = site_cli("run", ann_walks, "missing.mp4", status=1)
    assert "ann: Ann" in result.stdout
    assert "missing.mp4: No such file" in result.stderr


@pytest.mark.usefixtures("weights")
def test_doctor_says_what_is_wrong_with_each_camera(site_cli, server, tmp_path):
    server.publish("slow", write_video(tmp_path / "slow.mp4", scene([], 4), keyframe_seconds=2), loops=30)
    site_cli("cameras", "add", "slow", server.url("slow", PASSWORD))
    site_cli("cameras", "add", "locked", server.url("slow", "wr@ng"))
    found = {finding["check"]: finding for finding in site_cli.json("doctor", status=1)}
    assert "keyframes are 2.0 s apart" in found["camera slow"]["detail"]
    assert "admin:***@" in found["camera locked"]["detail"]
    assert [found[check]["status"] for check in ("weights", "model", "camera locked")] == ["ok", "warning", "problem"]
    site_cli("cameras", "remove", "locked")
    assert [camera["url"] for camera in site_cli.json("cameras", "list")] == [server.url("slow", "***")]


def test_the_demo_names_visits_and_learns(cli):
    demo = cli.start("demo", "--json")
    eventually(lambda: any(visit["person"] for visit in demo.records), 120)
    eventually(lambda: "learned" in demo.stderr, 240)
    assert demo.stop() == 0
    assert "built-in stack" in demo.stderr
    assert not cli.site.exists()
