import contextlib
import errno
import hashlib
import socket
import ssl
import time
from types import SimpleNamespace

import av
import av.device
import pytest

from eigenwatch import Camera
from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import InputError
from eigenwatch.pipeline.ingest import connection
from eigenwatch.pipeline.ingest.clocks import LiveClock
from eigenwatch.pipeline.ingest.failures import SignInRefusedError
from eigenwatch.pipeline.ingest.probe import probe
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.pipeline.ingest.webcams import open_webcam
from tests.pipeline.ingest.cameras import refusing_camera, running, send_picture, status, web_camera
from tests.pipeline.notify.outside import certificate
from tests.support.commands import eventually, free_port
from tests.support.footage import scene, write_video
from tests.support.rtsp import RtspServer

JPEG = Picture(next(scene([], 1))).jpeg


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clips") / "empty.mp4", scene([], 2), keyframe_seconds=0.4)


def failure(url, **fields):
    with pytest.raises(InputError) as caught:
        probe(Camera(name="door", url=url, **fields))
    return str(caught.value)


@pytest.fixture(scope="module", params=["rtsps", "https"])
def secure(request, tmp_path_factory, empty):
    """The address of a camera with a password and a certificate of its own, and that certificate's file."""
    folder = tmp_path_factory.mktemp("secure")
    cert, key = certificate(folder)
    if request.param == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(cert, key)
        with web_camera(lambda request: send_picture(request, JPEG), context) as port:
            yield f"https://admin:p@ss@127.0.0.1:{port}/picture", cert
        return
    port, files = free_port(), {"rtspServerCert": str(cert), "rtspServerKey": str(key)}
    server = RtspServer(folder, "p@ss", rtspEncryption="optional", rtspsAddress=f"127.0.0.1:{port}", **files)
    with contextlib.closing(server):
        publisher = server.publish("door", empty, loops=100)
        eventually(lambda: publisher.stdout)
        yield f"rtsps://admin:p@ss@127.0.0.1:{port}/door", cert


def test_a_cameras_own_certificate_is_trusted_only_by_its_fingerprint(secure):
    url, cert = secure
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(cert.read_text())).digest()
    assert "certificate is not trusted (self" in (message := failure(url))
    assert f"--certificate {digest.hex()}" in message
    assert "not the one that was trusted" in failure(url, certificate="0" * 64)
    assert probe(Camera(name="door", url=url, certificate=digest.hex(":").upper())).picture.shape == (360, 640, 3)


def test_a_certificate_that_the_system_trusts_needs_no_fingerprint(secure, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(secure[1]))
    assert probe(Camera(name="door", url=secure[0])).description.endswith("640x360")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda request: request.send_error(404), "no stream at this path"),
        (lambda request: request.send_error(503), "a fault of its own"),
        (lambda request: request.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n<html>Sign in</html>"), "video; check the port"),
    ],
)
def test_a_failure_is_told_in_plain_words(answer, cause):
    with web_camera(answer) as port:
        assert cause in failure(f"http://127.0.0.1:{port}/video?pw=secret")
        assert "TLS" in failure(f"https://127.0.0.1:{port}/video")


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_camera_that_never_answers_is_given_up(monkeypatch, scheme):
    monkeypatch.setattr(connection, "PATIENCE", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "did not answer in time" in failure(f"{scheme}://127.0.0.1:{mute.getsockname()[1]}/main")


@pytest.mark.parametrize("password", ["wrong", "100%40"])
def test_a_wrong_password_is_tried_at_most_twice_in_five_minutes_however_often_it_is_asked_for(password):
    now, seen, times = 0, [], []
    sign_ins = SignIns(lambda: now)
    with refusing_camera(seen) as port:
        for now in range(0, 7200, 10):
            with pytest.raises(SignInRefusedError):
                Source(f"rtsp://admin:{password}@127.0.0.1:{port}/channel{now % 7}", sign_ins=sign_ins)
            times += [now] * (len(seen) - len(times))
    assert 8 <= len(times) <= 10
    assert all(later - earlier > 300 for earlier, later in zip(times, times[2:], strict=False))


def test_a_refused_camera_is_tried_again_when_it_is_edited(site):
    seen = []
    with refusing_camera(seen) as port:
        site.add_camera("door", f"rtsp://admin:wrong@127.0.0.1:{port}/main")
        with running(site):
            status(site, "door", "down")
            assert len(seen) == 1
            site.change_camera("door", url=f"rtsp://admin:other@127.0.0.1:{port}/main")
            eventually(lambda: len(seen) == 2)


@pytest.mark.parametrize("in_a_burst", [True, False])
def test_a_cameras_clock_is_right_again_soon_after_a_stall(monkeypatch, in_a_burst):
    wall = 1000
    monkeypatch.setattr("eigenwatch.pipeline.ingest.clocks.time", SimpleNamespace(time=lambda: wall))
    clock = LiveClock(wall, 0.04, has_timestamps=True)
    wall += 12
    for _ in range(300 if in_a_burst else 5):
        wall += 0 if in_a_burst else 0.04
        clock.advance(0.04)
    assert clock.now == pytest.approx(wall, abs=0.3)


# No machine that runs these has a webcam, so FFmpeg's part in the next three is played as its source reads.
def test_a_webcam_on_macos_gets_a_rate_that_it_lists(monkeypatch):
    def only_25(device, format, options):
        if options["framerate"] != "25":
            raise av.error.FFmpegError(errno.EIO, "Input/output error")
        return device, format

    monkeypatch.setattr(av, "open", only_25)
    assert open_webcam("0", "darwin") == ("0", "avfoundation")


def test_a_webcam_whose_next_frame_is_not_ready_is_asked_again(monkeypatch, empty):
    class Impatient:
        def __init__(self, container):
            self.container, self.packets = container, container.demux()

        def __getattr__(self, name):
            return getattr(self.container, name)

        def demux(self, _):
            if (packet := next(self.packets)).size:
                yield packet
                raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    monkeypatch.setattr(connection, "open_webcam", lambda _: Impatient(av.open(str(empty))))
    with contextlib.closing(Source("webcam:0")) as source:
        assert len(list(source.packets(time.time()))) == 50


def test_a_webcam_on_windows_is_found_by_its_number(monkeypatch):
    devices = [("@mic", "Microphone", False, ["audio"]), ("@cam", "HD Webcam", False, ["video"])]
    monkeypatch.setattr(av.device, "enumerate_input_devices", lambda _: [av.device.DeviceInfo(*d) for d in devices])
    monkeypatch.setattr(av, "open", lambda name, format: (name, format))
    assert open_webcam("0", "win32") == ("video=@cam", "dshow")
    with pytest.raises(InputError, match=r"has webcam:0 \(HD Webcam\)"):
        open_webcam("1", "win32")
