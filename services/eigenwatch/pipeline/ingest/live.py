"""Keeps one camera connected, for ever, and knows how it is doing."""

import contextlib
import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from eigenwatch.bus.interface import Bus
from eigenwatch.common import metrics
from eigenwatch.common.clock import ClockSteps
from eigenwatch.common.errors import InputError
from eigenwatch.common.retrying import pause_after
from eigenwatch.messages import Frame, StreamEnd
from eigenwatch.pipeline.ingest.failures import SignInRefusedError
from eigenwatch.pipeline.ingest.planes import Planes
from eigenwatch.pipeline.ingest.probe import other_tracks
from eigenwatch.pipeline.ingest.reader import PacketReader
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.pipeline.ingest.substream import SubstreamMotion
from eigenwatch.pipeline.ingest.view import View
from eigenwatch.pipeline.ingest.watcher import Watcher
from eigenwatch.settings.camera import Camera, is_live
from eigenwatch.storage.status import CameraState, CameraStatus

log = logging.getLogger(__name__)
LONGEST_PAUSE = 10  # seconds between two attempts to connect
CLOCK_STEP = 5  # seconds; a camera's clock is steered over a smaller one


class LiveCamera:
    def __init__(self, camera: Camera, view: View, bus: Bus, sign_ins: SignIns, shortest_visit: float) -> None:
        self.view, self._sign_ins = view, sign_ins
        self.camera, self._bus, self._shortest_visit = camera, bus, shortest_visit
        self._stop = threading.Event()
        self._watcher: Watcher | None = None
        self._substream: SubstreamMotion | None = None
        self._status = CameraStatus(camera.name, "connecting", since=time.time())
        self._frames = self._dropped = 0
        jobs = [partial(self._keep, camera.url, camera.track, self._watch, self._failed)]
        if camera.substream:
            jobs.append(partial(self._keep, camera.substream, None, self._watch_substream, self._substream_failed))
        self._threads = [threading.Thread(target=job, daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop.set()

    def join(self) -> None:
        for thread in self._threads:
            thread.join()
        metrics.CAMERA_UP.remove(self.camera.name)

    @property
    def is_finished(self) -> bool:
        return not self._threads[0].is_alive()

    def status(self) -> CameraStatus:
        status = replace(self._status, frames=self._frames, dropped=self._dropped)
        metrics.CAMERA_UP.labels(self.camera.name).set(status.state == "up")
        if (watcher := self._watcher) and watcher.latest:
            return replace(status, size=watcher.latest.size, keyframe_seconds=watcher.decoder.keyframe_seconds)
        return status

    def latest(self) -> Planes | None:
        seen = [each.latest for each in (self._watcher, self._substream) if each and each.latest]
        return max(seen, key=lambda planes: planes.time, default=None)

    def _keep(
        self, url: str, track: int | None, watch: Callable[[PacketReader], None], failed: Callable[[str], None]
    ) -> None:
        connect = partial(Source, url, track=track, certificate=self.camera.certificate, sign_ins=self._sign_ins)
        failures = 0
        while not self._stop.is_set():
            began = time.monotonic()
            try:
                with contextlib.closing(PacketReader(connect, self._stop)) as reader:
                    watch(reader)
            except SignInRefusedError as error:
                wait = self._sign_ins.wait_after_refusal(url)
                again = f"it is tried again in {wait / 60:.0f} minutes, or when you edit the camera"
                failed(f"{error}; so that the account is not locked, {again}")
                self._stop.wait(wait)
                continue
            except InputError as error:
                failed(str(error))
            except Exception as error:  # a fault with one camera must not end it, or disturb another
                log.exception("camera %s failed", self.camera.name)
                failed(f"internal error ({type(error).__name__})")
            if not is_live(url):
                return
            was_steady = time.monotonic() - began > 2 * LONGEST_PAUSE
            failures = 1 if was_steady else failures + 1
            self._stop.wait(pause_after(failures, LONGEST_PAUSE))

    def _watch(self, reader: PacketReader) -> None:
        steps, has_stepped = ClockSteps(CLOCK_STEP), False
        if (source := reader.open()) is None:
            return
        name, connection = self.camera.name, uuid.uuid4().hex[:20]
        self.view.doubt()
        self._watcher = watcher = Watcher(self.camera, connection, source, self.view, self._shortest_visit)
        if source.tracks > 1 and not self.camera.track:
            log.warning("camera %s: %s", name, other_tracks(source))
        received, dropped = metrics.FRAMES.labels(name), 0
        try:
            for packet in reader.packets():
                if has_stepped := source.is_live and steps.happened():  # a connection's times cannot follow it
                    log.warning("this machine's clock was set, so camera %s connects again", name)
                    return
                self._frames += 1
                received.inc()
                if reader.dropped > dropped:
                    self._count_dropped(reader.dropped - dropped, watcher)
                    dropped = reader.dropped
                watcher.substream = self._substream
                self._send(watcher.feed(packet), watcher, source.is_live)
            self._set_state("ended")
        finally:
            self._watcher = None
            self._send(watcher.finish() if watcher.latest else (), watcher, source.is_live)
            self._bus.offer(StreamEnd(camera=name, connection=connection, gap=source.is_live and not has_stepped))

    def _send(self, frames: Iterable[Frame], watcher: Watcher, may_drop: bool) -> None:
        for frame in frames:
            if self._watcher:
                self._set_state("up")
            if not may_drop:
                self._bus.publish(frame)
            elif shed := self._bus.offer(frame):
                self._count_dropped(shed, watcher)

    def _count_dropped(self, count: int, watcher: Watcher) -> None:
        self._dropped += count
        metrics.DROPPED.labels(self.camera.name).inc(count)
        watcher.refresh_soon()

    def _watch_substream(self, reader: PacketReader) -> None:
        steps = ClockSteps(CLOCK_STEP)
        if (source := reader.open()) is None:
            return
        self._substream = substream = SubstreamMotion(self.camera, source, self.view)
        self._status = replace(self._status, substream_reason="")
        try:
            for packet in reader.packets():
                if source.is_live and steps.happened():
                    return
                substream.feed(packet)
        finally:
            self._substream = None

    def _failed(self, reason: str) -> None:
        self._set_state("down", reason)

    def _substream_failed(self, reason: str) -> None:
        if reason != self._status.substream_reason:
            log.warning("camera %s is using its main stream alone; the sub-stream: %s", self.camera.name, reason)
        self._status = replace(self._status, substream_reason=reason)

    def _set_state(self, state: CameraState, reason: str = "") -> None:
        status = self._status
        if (state, reason) != (status.state, status.reason):
            since = status.since if state == status.state else time.time()
            self._status = replace(status, state=state, reason=reason, since=since)
            if reason:
                log.warning("camera %s (%s) is down: %s", self.camera.name, self.camera.address, reason)
            elif state == "up":
                log.info("camera %s is up", self.camera.name)
