"""Noticing that the wall clock has been set."""

import time


class ClockSteps:
    """Compares the wall clock with the monotonic one. Waking from sleep counts as a step."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance, self._offset = tolerance, time.time() - time.monotonic()

    def happened(self) -> bool:
        """Whether it has moved by more than the tolerance, in seconds, since the last call."""
        before, self._offset = self._offset, time.time() - time.monotonic()
        return abs(self._offset - before) > self._tolerance
