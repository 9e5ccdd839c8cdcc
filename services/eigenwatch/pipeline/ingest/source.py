"""One video track of an open camera or file, as packets on a clock that never jumps back."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import av
from av.stream import Disposition

from eigenwatch.common.errors import InputError
from eigenwatch.pipeline.ingest.clocks import FileClock, LiveClock
from eigenwatch.pipeline.ingest.connection import Connection
from eigenwatch.pipeline.ingest.failures import TIMEOUTS, SignInRefusedError, camera_failure, file_failure, silence
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.settings.camera import is_live

MAX_FRAME_MEGAPIXELS = 36
TOO_LARGE = f"its frames are over the limit of {MAX_FRAME_MEGAPIXELS} megapixels"
MOST_TRACKS = 64
LONGEST_REORDER = 1  # seconds; a longer step back is a broken timestamp
SNAPSHOT_SECONDS = 0.25  # between two requests to a camera that serves one picture at a time
PICTURES = ("mjpeg", "png")
NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


@dataclass(frozen=True, slots=True)
class Packet:
    time: float
    is_key: bool
    data: Any


class Source:
    def __init__(
        self, url: str, *, track: int | None = None, certificate: str | None = None, sign_ins: SignIns | None = None
    ) -> None:
        """`track` counts from 1. Without it, FFmpeg chooses."""
        self.is_live = is_live(url)
        self._asked = time.time()
        self._connection = Connection(url, certificate, sign_ins or SignIns())
        self._container, self.patience = self._connection.container, self._connection.patience
        try:
            self._stream, self.track, self.tracks = _choose_track(self._container, track)
        except InputError:
            self.close()
            raise
        stream, self.codec = self._stream, self._stream.codec_context
        self.is_main_track = stream.index == self._container.streams.best("video").index
        self._are_pictures = url.startswith(("http://", "https://")) and self.codec.name in PICTURES
        self.frame_seconds = 1 / float(stream.guessed_rate or 25)
        length = stream.duration and stream.duration * float(stream.time_base)
        self.seconds = float(length or (self._container.duration or 0) / av.time_base)
        self._states_length = bool(length) or len(self._container.streams) == 1
        shape, coded = float(stream.sample_aspect_ratio or 0), float(self.codec.sample_aspect_ratio or 0)
        self.pixel_aspect = shape if shape and shape != coded else None
        """A pixel's width over its height, where the container overrules the codec."""

    def close(self) -> None:
        self._connection.close()

    @property
    def delay(self) -> float:
        """Seconds from the start of the file's first video track to the start of this one."""
        starts = {
            s.index: float(s.start_time * s.time_base) for s in _tracks(self._container) if s.start_time is not None
        }
        return starts[self._stream.index] - min(starts.values()) if self._stream.index in starts else 0

    def stated_starts(self) -> Iterator[float]:
        """When the file says that it began, the likeliest first. Any of them may be nonsense."""
        with contextlib.suppress(ValueError, OverflowError, OSError):
            yield datetime.fromisoformat(self._container.metadata.get("creation_time", "")).timestamp()
        with contextlib.suppress(ValueError, OverflowError, OSError):  # some recorders stamp frames with the date
            first = datetime.fromtimestamp((self._container.start_time or 0) / av.time_base, UTC)
            is_local = self._container.format.name == "dhav"  # Dahua writes what its clock shows, with no zone
            yield (first.replace(tzinfo=None) if is_local else first).timestamp()

    def packets(self, start: float = 0) -> Iterator[Packet]:
        """Their times begin at `start` for a file, and follow this machine's clock for a camera."""
        clock: FileClock | LiveClock
        if self.is_live:
            clock = LiveClock(self._asked, self.frame_seconds, has_timestamps=not self._are_pictures)
        else:
            clock = FileClock(start, self.seconds, self.frame_seconds)
        unit, newest, count = float(self._stream.time_base), None, 0
        for data in self._pictures() if self._are_pictures else self._demux(self._container, self._stream):
            stamp = data.dts if data.pts is None else data.pts
            step = None if stamp is None or newest is None else (stamp - newest) * unit
            if step is not None and -LONGEST_REORDER < step < 0 and not self._are_pictures:
                shown = clock.now + step  # a B-frame: shown before what came earlier
            else:
                if count:
                    clock.advance(step)
                shown, newest = clock.now, stamp
            # The decoder hands this back with the frame.
            data.pts, data.dts = round(shown * 1e6), None
            count += 1
            yield Packet(clock.now, data.is_keyframe, data)
        read = clock.now - start + self.frame_seconds
        if not self.is_live and self._states_length and read < 0.95 * self.seconds - 1 and count != self._stream.frames:
            raise InputError(f"cut short after {read:.0f} of {self.seconds:.0f} seconds")

    def _pictures(self) -> Iterator[Any]:
        """An MJPEG stream or, if that ends after one picture, snapshots."""
        count = 0
        for data in self._demux(self._container, self._stream):
            count += 1
            yield data
        if count == 1:
            yield from self._snapshots()

    def _snapshots(self) -> Iterator[Any]:
        """Asks again and again. A camera that is busy now and then is not down."""
        asked = answered = time.monotonic()
        while True:
            time.sleep(max(0, asked + SNAPSHOT_SECONDS - time.monotonic()))
            asked = time.monotonic()
            try:
                with self._connection.again() as container:
                    data = next(self._demux(container, _choose_track(container, None)[0]), None)
                if data is None:
                    raise silence(self.patience)
            except InputError as error:
                if isinstance(error, SignInRefusedError) or asked - answered > self.patience / 3:
                    raise
            else:
                answered = time.monotonic()
                yield data

    def _demux(self, container: Any, stream: Any) -> Iterator[Any]:
        heard = time.monotonic()
        while time.monotonic() - heard < self.patience:
            try:
                for data in container.demux(stream):
                    if data.size:
                        yield data
                        heard = time.monotonic()
                return
            except BlockingIOError:  # how a webcam on macOS says that the next frame is not there yet
                time.sleep(0.01)
            except (av.FFmpegError, OSError) as error:
                if type(error).__name__ in TIMEOUTS:
                    break
                raise (camera_failure if self.is_live else file_failure)(error) from None
        raise silence(self.patience)


def _tracks(container: Any) -> list[Any]:
    """A cover picture or a thumbnail is a video track too, but counts only when there is no other."""
    streams = [stream for stream in container.streams.video if stream.codec_context is not None]
    return [stream for stream in streams if not stream.disposition & NOT_FOOTAGE and stream.frames != 1] or streams[:1]


def _choose_track(container: Any, track: int | None) -> tuple[Any, int, int]:
    """The stream, its number, and how many there are."""
    if not (streams := _tracks(container)):
        raise InputError("it holds no video that can be decoded")
    if len(streams) > MOST_TRACKS:
        raise InputError(f"its video tracks are over the limit of {MOST_TRACKS}")
    best = container.streams.best("video").index
    track = track or next((number for number, stream in enumerate(streams, 1) if stream.index == best), 1)
    if track > len(streams):
        raise InputError(f"it has no video track {track}, only {len(streams)}")
    stream = streams[track - 1]
    if stream.codec_context.width * stream.codec_context.height > MAX_FRAME_MEGAPIXELS * 1e6:
        raise InputError(TOO_LARGE)
    return stream, track, len(streams)
