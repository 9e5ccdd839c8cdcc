"""The one pace at which failed work is tried again."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from eigenwatch.common.errors import EigenwatchError, UnavailableError

log = logging.getLogger(__name__)
Result = TypeVar("Result")
FIRST_PAUSE = 0.5  # seconds
LONGEST_PAUSE = 2  # seconds, for the site's own servers: work should resume soon after they do


def pause_after(failures: int, longest: float = LONGEST_PAUSE) -> float:
    """Seconds to wait after so many failures in a row."""
    return min(longest, FIRST_PAUSE * 2.0 ** min(failures - 1, 30)) if failures else 0


class Retries:
    """Counts the failures in a row of one piece of work, and logs each cause once."""

    def __init__(self, name: str, longest: float = LONGEST_PAUSE) -> None:
        self._name, self._longest, self._failures = name, longest, 0
        self.problem: str | None = None

    @property
    def pause(self) -> float:
        """Seconds to wait before the next attempt: 0 after a success."""
        return pause_after(self._failures, self._longest)

    def failed(self, error: Exception) -> None:
        is_foreseen = isinstance(error, EigenwatchError)
        problem = str(error) if is_foreseen else f"internal error ({type(error).__name__})"
        if problem != self.problem:
            log.warning("%s is waiting: %s", self._name, problem, exc_info=None if is_foreseen else error)
        self._failures, self.problem = self._failures + 1, problem

    def succeeded(self) -> None:
        if self.problem:
            log.info("%s has resumed", self._name)
        self._failures, self.problem = 0, None

    @contextlib.contextmanager
    def attempt(self, survivable: type[Exception] = UnavailableError) -> Iterator[None]:
        """Notes how the block ended. An error of that kind goes no further."""
        try:
            yield
        except survivable as error:
            self.failed(error)
        else:
            self.succeeded()

    def until_done(self, work: Callable[[], Result], give_up: threading.Event) -> Result:
        """Repeats `work` while it raises `UnavailableError`. Once `give_up` is set, that is raised."""
        while True:
            try:
                result = work()
            except UnavailableError as error:
                if give_up.is_set():
                    raise
                self.failed(error)
                give_up.wait(self.pause)
            else:
                self.succeeded()
                return result
