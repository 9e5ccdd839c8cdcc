"""From the steps between a stream's own timestamps to seconds that can be trusted."""

import time

USUAL_PAUSE = 60  # seconds; a longer step in a file must fit the length that the file states
LONGEST_PAUSE = 7 * 86400
PROBING = 1  # seconds of packets that FFmpeg may read while it opens a camera
FAR_BEHIND = 2  # seconds
LATE_PACKETS = 3


class FileClock:
    def __init__(self, start: float, seconds: float, frame_seconds: float) -> None:
        """`seconds` is the file's length, or 0 if it states none."""
        self.now, self._frame_seconds = start, frame_seconds
        self._end = start + seconds + 1 if seconds else float("inf")

    def advance(self, step: float | None) -> None:
        longest = max(USUAL_PAUSE, min(LONGEST_PAUSE, self._end - self.now))
        self.now += step if step is not None and 0 < step <= longest else self._frame_seconds


class LiveClock:
    """The camera's own steps, which have no network jitter, steered towards this machine's clock."""

    def __init__(self, asked: float, frame_seconds: float, *, has_timestamps: bool) -> None:
        self.now, self._frame_seconds = max(asked, time.time() - PROBING), frame_seconds
        self._error, self._late = 0.0, 0
        self._has_timestamps = has_timestamps

    def advance(self, step: float | None) -> None:
        behind = time.time() - self.now
        if step is None or not 0 < step <= max(behind, 0) + 1:
            step = self._frame_seconds
        error = behind - step
        # After a stall of the network, packets come in a burst and catch up. After one of the camera they do not.
        is_behind = error > 0.1 and error > self._error - step / 2
        self._error, self._late = error, self._late + 1 if is_behind and error > FAR_BEHIND else 0
        if self._late >= LATE_PACKETS or not self._has_timestamps:
            self.now += max(behind, 0.001)
        else:
            self.now += step * (1.04 if is_behind else 0.5 if error < -1 else 0.96 if error < 0 else 1)
