"""The ways in which the wall clock jumps."""

import time
from datetime import datetime

from eigenwatch.common.errors import InputError


class ClockSteps:
    """Compares the wall clock with the monotonic one. Waking from sleep counts as a step."""

    def __init__(self, tolerance: float) -> None:
        self._tolerance, self._offset = tolerance, time.time() - time.monotonic()

    def happened(self) -> bool:
        """Whether it has moved by more than the tolerance, in seconds, since the last call."""
        before, self._offset = self._offset, time.time() - time.monotonic()
        return abs(self._offset - before) > self._tolerance


def check_local_time(moment: datetime) -> None:
    """Refuses a time without a zone that the clocks here showed twice, or never."""
    first, second = (moment.replace(fold=fold).timestamp() for fold in (0, 1))
    if first == second or moment.tzinfo or moment.fold:
        return
    zones = [datetime.fromtimestamp(each).astimezone().tzinfo for each in sorted((first, second))]
    why = (
        "came twice here, as the clocks went back" if first < second else "never came here, as the clocks went forward"
    )
    choices = " or ".join(moment.replace(tzinfo=zone).isoformat() for zone in zones)
    raise InputError(f"{moment.isoformat()} {why}; add the offset that the recorder's clock had: {choices}")
