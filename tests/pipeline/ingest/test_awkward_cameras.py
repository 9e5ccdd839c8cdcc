"""All these cameras run side by side on one site, so that their real waits are sat out once."""

import contextlib
import itertools
import signal
import socket
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from eigenwatch import Camera, Site
from eigenwatch.common.codec import Picture
from eigenwatch.pipeline.ingest import decoder
from eigenwatch.storage.status import camera_statuses, snapshot
from tests.pipeline.ingest.cameras import (
    named_after,
    refusing_camera,
    running,
    send_picture,
    send_video,
    slow_way_to,
    status,
    web_camera,
)
from tests.support.commands import eventually, free_port
from tests.support.footage import scene, walk, write_video
from tests.support.rtsp import RtspServer

pytestmark = pytest.mark.xdist_group("awkward cameras")
SILENCE = 12  # seconds
SMART_SIZE = (800, 450)


def udp_ports():
    """RTP needs an even port, and RTCP the next."""
    while True:
        port = free_port() & ~1
        with contextlib.suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as a, socket.socket(type=a.type) as b:
            a.bind(("127.0.0.1", port))
            b.bind(("127.0.0.1", port + 1))
            return {"rtpAddress": f"127.0.0.1:{port}", "rtcpAddress": f"127.0.0.1:{port + 1}"}


@pytest.fixture(scope="module")
def live(tmp_path_factory, weights_if_any, cast):
    folder = tmp_path_factory.mktemp("awkward")
    frames = list(scene([walk(cast["Ann"][1], 1, 4)], 6))
    ann, pictures = write_video(folder / "ann.mp4", frames), [Picture(frame).jpeg for frame in frames[::5]]
    write_video(folder / "sideways.mp4", (np.rot90(cv2.resize(frame, (320, 360))).copy() for frame in frames * 2))
    late = [frames[0]] * 25 * SILENCE + frames
    write_video(folder / "main.mp4", (cv2.resize(frame, SMART_SIZE) for frame in late), keyframe_seconds=40)
    write_video(folder / "sub.mp4", (cv2.resize(frame, (320, 180)) for frame in late))
    live = SimpleNamespace(sign_ins=[], snapshots=[], decoded=[])

    def answer(request):
        if request.path != "/snapshot.jpg":
            return send_video(request, folder / request.path[1:])
        live.snapshots.append(time.time())
        if len(live.snapshots) % 10 == 5:
            return request.send_error(503)
        return send_picture(request, pictures[int(5 * time.time()) % len(pictures)])

    def latest(self, real=decoder.LazyDecoder.latest, **options):
        if (planes := real(self, **options)) and planes.size == SMART_SIZE:
            live.decoded.append(planes.time)
        return planes

    with contextlib.ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        patch.setattr(decoder, "MOST_OWED", 0.001)  # so that a small picture weighs as much as 4K does
        patch.setattr(decoder.LazyDecoder, "latest", latest)
        tcp = stack.enter_context(contextlib.closing(RtspServer(folder)))
        udp = RtspServer(tmp_path_factory.mktemp("udp"), rtspTransports=["udp"], **udp_ports())
        stack.callback(udp.close)
        late, pausing, steady = (tcp.publish(path, ann, loops=60) for path in ("late", "pausing", "steady"))
        for publisher in (late, pausing, steady, udp.publish("udp", ann, loops=60, transport="udp")):
            eventually(lambda publisher=publisher: publisher.stdout)
        web = f"http://127.0.0.1:{stack.enter_context(web_camera(answer))}"
        locked = f"rtsp://admin:100%40@127.0.0.1:{stack.enter_context(refusing_camera(live.sign_ins))}"
        cameras = [
            Camera(name="slow", url=f"rtsp://127.0.0.1:{stack.enter_context(slow_way_to(tcp.port, 6))}/steady"),
            Camera(name="late", url=tcp.url("late")),
            Camera(name="pausing", url=tcp.url("pausing")),
            Camera(name="udp", url=udp.url("udp")),
            Camera(name="snapshots", url=f"{web}/snapshot.jpg"),
            Camera(name="smart", url=f"{web}/main.mp4", substream=f"{web}/sub.mp4"),
            Camera(name="sideways", url=f"{web}/sideways.mp4", aspect="9:16"),
            *(Camera(name=f"locked {n}", url=f"{locked}/{n}/main", substream=f"{locked}/{n}/sub") for n in range(3)),
        ]
        live.site = site = stack.enter_context(Site(folder / "site", weights=weights_if_any))
        site.enroll(cast["Ann"][0], name="Ann")
        late.process.send_signal(signal.SIGSTOP)
        stack.enter_context(running(site, *cameras))
        live.up = {name: status(site, name, "up").since for name in ("pausing", "snapshots")}
        pausing.process.send_signal(signal.SIGSTOP)
        time.sleep(SILENCE)
        live.resumed, live.meanwhile = time.time(), camera_statuses(site.resources.status_cache)
        for publisher in (late, pausing):
            publisher.process.send_signal(signal.SIGCONT)
        yield live


def test_a_camera_that_takes_six_seconds_to_answer_comes_up(live):
    assert named_after(live.site, "slow", 0)[0].name == "Ann"


def test_a_camera_that_sends_nothing_until_a_distant_keyframe_is_waited_for(live):
    assert live.meanwhile["late"].state == "connecting"
    assert named_after(live.site, "late", 0)[0].name == "Ann"


def test_a_camera_that_pauses_stays_up(live):
    named_after(live.site, "pausing", live.resumed)
    assert status(live.site, "pausing", "up").since == live.up["pausing"]


def test_a_camera_that_speaks_only_udp_is_watched(live):
    assert named_after(live.site, "udp", 0)[0].name == "Ann"


def test_a_camera_that_serves_only_snapshots_stays_up_though_it_is_sometimes_busy(live):
    assert named_after(live.site, "snapshots", 0)[0].name == "Ann"
    assert status(live.site, "snapshots", "up").since == live.up["snapshots"]
    assert 0.2 < np.median(np.diff(live.snapshots)) < 0.5


def test_a_long_keyframe_interval_leaves_little_to_decode_when_the_sub_stream_shows_motion(live):
    (visit, *_) = named_after(live.site, "smart", 0)
    before = [each for each in live.decoded if each <= visit.start + 1]
    assert max(later - earlier for earlier, later in itertools.pairwise(before)) < SILENCE / 2


def test_a_sideways_squeezed_camera_is_put_right(live):
    assert named_after(live.site, "sideways", 0)[0].name == "Ann"
    jpeg = eventually(lambda: snapshot(live.site.resources.status_cache, "sideways"))
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (360, 640, 3)


def test_all_the_streams_of_a_recorder_try_a_wrong_password_twice_between_them(live):
    for channel in range(3):
        reason = status(live.site, f"locked {channel}", "down").reason
        assert "wrong user name or password" in reason
        assert "again in 6 minutes, or when you edit" in reason
    assert len(live.sign_ins) == 2
