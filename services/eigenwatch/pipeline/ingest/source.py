"""One open camera or file, as packets on a clock that never jumps back."""

import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from eigenwatch.common.addresses import spellings
from eigenwatch.common.errors import InputError
from eigenwatch.settings.camera import WEBCAM, is_live

TIMEOUT = 5  # seconds, to open and for each read
MAX_FRAME_MEGAPIXELS = 36
TOO_LARGE = f"its frames are over the limit of {MAX_FRAME_MEGAPIXELS} megapixels"
LONGEST_PAUSE = 60  # seconds; in a file a longer step is a broken timestamp
LONGEST_REORDER = 1  # seconds; a longer step back is a broken timestamp
# PyAV 18 refuses a file whose tags are not UTF-8 unless told otherwise; 19 has no such argument.
LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
REASONS = {
    "HTTPUnauthorizedError": "wrong user name or password",
    "HTTPForbiddenError": "wrong user name or password, or no permission",
    "HTTPNotFoundError": "the camera has no stream at this path",
    "ConnectionRefusedError": "connection refused; check the address and port",
}


@dataclass(frozen=True, slots=True)
class Packet:
    time: float
    is_key: bool
    data: Any


class Source:
    """Errors give the cause alone. FFmpeg's own hold the URL with its password, so they are never chained."""

    def __init__(self, url: str) -> None:
        self.is_live = is_live(url)
        self._asked = time.time()
        self._container = _open(url)
        if not self._container.streams.video or self._container.streams.video[0].codec_context is None:
            self.close()
            raise InputError("it holds no video that can be decoded")
        self._stream = self._container.streams.best("video")
        self.codec = self._stream.codec_context
        if self.codec.width * self.codec.height > MAX_FRAME_MEGAPIXELS * 1e6:
            self.close()
            raise InputError(TOO_LARGE)
        self.frame_seconds = 1 / float(self._stream.guessed_rate or 25)
        length = self._stream.duration and self._stream.duration * float(self._stream.time_base)
        self.seconds = float(length or (self._container.duration or 0) / av.time_base)
        self._states_length = bool(length) or len(self._container.streams) == 1
        self.created: str | None = self._container.metadata.get("creation_time")

    def close(self) -> None:
        self._container.close()

    def packets(self, start: float = 0) -> Iterator[Packet]:
        """Their times begin at `start` for a file, and follow this machine's clock for a camera."""
        unit = float(self._stream.time_base)
        now = self._asked if self.is_live else start
        newest, count = None, 0
        try:
            for data in self._container.demux(self._stream):
                if not data.size:
                    continue
                stamp = data.dts if data.pts is None else data.pts
                step = None if stamp is None or newest is None else (stamp - newest) * unit
                if step is not None and -LONGEST_REORDER < step < 0:  # a B-frame: shown before what came earlier
                    shown = now + step
                else:
                    if count:
                        now += self._live_step(step, time.time() - now) if self.is_live else self._file_step(step)
                    shown, newest = now, stamp
                # The decoder hands this back with the frame.
                data.pts, data.dts = round(shown * 1e6), None
                count += 1
                yield Packet(now, data.is_keyframe, data)
        except (av.FFmpegError, OSError) as error:
            raise InputError(_reason(error, self.is_live)) from None
        read = now - start + self.frame_seconds
        if not self.is_live and self._states_length and read < 0.95 * self.seconds - 1 and count != self._stream.frames:
            raise InputError(f"cut short after {read:.0f} of {self.seconds:.0f} seconds")

    def _file_step(self, step: float | None) -> float:
        return step if step is not None and 0 < step <= LONGEST_PAUSE else self.frame_seconds

    def _live_step(self, step: float | None, behind: float) -> float:
        """The camera's own step, which has no network jitter, steered towards the wall clock."""
        if behind > 2 * TIMEOUT or "jpeg" in self._container.format.name:  # MJPEG has no timestamps
            return max(behind, 0.001)
        if step is None or not 0 < step <= max(behind, 0) + 1:
            step = self.frame_seconds
        error = behind - step
        return step * (1.04 if error > 0.1 else 0.5 if error < -1 else 0.96 if error < 0 else 1)


def _open(url: str) -> Any:
    reason = ""
    for spelling in spellings(url):
        try:
            return _open_exactly(spelling)
        except (av.FFmpegError, OSError, ValueError) as error:
            reason = reason or _reason(error, is_live(url))
    raise InputError(reason)


def _open_exactly(url: str) -> Any:
    if webcam := WEBCAM.fullmatch(url):
        device = webcam[1] or webcam[2]
        if sys.platform == "darwin":
            return av.open(device, format="avfoundation", options={"framerate": "30"})
        if sys.platform == "win32":
            return av.open(f"video={device}", format="dshow")
        return av.open(f"/dev/video{device}" if device.isdigit() else device, format="v4l2")
    if not is_live(url):
        # The prefix keeps a ":" in a file's name from being read as a protocol.
        return av.open(f"file:{Path(url).absolute()}", **LENIENT)
    options = {
        "rtsp_transport": "tcp",
        "allowed_media_types": "video",
        "analyzeduration": "500000",
        "fpsprobesize": "0",
    }
    return av.open(url, options=options, timeout=TIMEOUT, **LENIENT)


def _reason(error: Exception, live: bool) -> str:
    kind = type(error).__name__
    if live and kind in ("ExitError", "TimeoutError", "ContainerTimeoutError"):
        return f"no picture for {TIMEOUT} seconds"
    if kind in ("InvalidDataError", "EOFError"):
        return "it did not answer with video" if live else "not a video, or damaged"
    return REASONS.get(kind) or getattr(error, "strerror", None) or kind
