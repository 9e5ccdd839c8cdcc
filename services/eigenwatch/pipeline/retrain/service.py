"""The retrain service: decides when to retrain, and does it in a child process while naming goes on."""

import logging
import subprocess
import threading
import time
from collections.abc import Callable

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.rejudging import rejudge
from eigenwatch.actions.rollback import ROLLED_BACK_AT
from eigenwatch.actions.schedule import RETRAINED_AT, is_retrain_owed, is_retrain_requested
from eigenwatch.common import metrics
from eigenwatch.common.retrying import Retries
from eigenwatch.storage.leases import Lease
from eigenwatch.storage.models import current_version
from eigenwatch.storage.state import get_state

log = logging.getLogger(__name__)
LEASE, LEASE_SECONDS = "retrain", 15
FEWEST_VISITS = 10
LULL = 3  # seconds without a new visit; a retrain waits briefly for that, so as not to split a burst
AFTER_FAILURE = 60  # seconds
REST = 10  # times as long as a retrain took, so that a busy site is not always retraining


class Retrain:
    def __init__(self, context: SiteContext, spawn: Callable[[bool], "subprocess.Popen[bytes]"]) -> None:
        """`spawn(scheduled)` starts a process that runs one retrain."""
        self._context, self._spawn = context, spawn
        self._lease = Lease(context.database, LEASE, LEASE_SECONDS)
        self._resting_until = self._failed_until = 0.0
        self._started = self._due_since = time.monotonic()

    def run(self, stop: threading.Event) -> None:
        retries = Retries("retraining")
        while not stop.wait(max(1, retries.pause)):
            with retries.attempt():
                rejudge(self._context)
                if self._is_wanted() and self._lease.hold():
                    try:
                        if self._is_wanted():  # another replica may have just done it
                            self._retrain(not is_retrain_requested(self._context), stop)
                    finally:
                        self._lease.release()

    def _is_wanted(self) -> bool:
        if time.monotonic() < self._failed_until:
            return False
        return is_retrain_requested(self._context) or is_retrain_owed(self._context) or self._is_due()

    def _is_due(self) -> bool:
        schedule = self._context.settings.retrain
        if not schedule.automatic or time.monotonic() < self._resting_until:
            return False
        buffer, now = self._context.buffer, time.time()
        with self._context.database.read() as connection:
            retrained, rolled_back = (get_state(connection, key, 0) for key in (RETRAINED_AT, ROLLED_BACK_AT))
        # What is dated in the future is from before the clock was set back, and so is not new.
        last, future = max(retrained if retrained <= now else 0, rolled_back), buffer.count_since(now + LULL)
        if (arrived := buffer.count_since(last) - future) <= 0:
            return False
        # A young site gains most, so it retrains whenever its buffer has doubled.
        enough = min(schedule.after_visits, max(FEWEST_VISITS, buffer.count_since(0) - arrived))
        waited = now - last if last else time.monotonic() - self._started
        if arrived < enough and waited < 60 * schedule.every_minutes:
            self._due_since = time.monotonic()
            return False
        return buffer.count_since(now - LULL) <= future or time.monotonic() - self._due_since > 10 * LULL

    def _retrain(self, scheduled: bool, stop: threading.Event) -> None:
        began, before = time.monotonic(), self._version()
        log.info("retraining")
        with self._spawn(scheduled) as child:
            try:
                while child.poll() is None and not stop.wait(0.1):
                    if not self._lease.hold():
                        log.warning("another replica has taken over the retrain")
                        return
            finally:
                child.kill()
        self._resting_until = time.monotonic() + REST * (time.monotonic() - began)
        if child.returncode and stop.is_set():
            return
        if child.returncode:
            log.error("a retrain failed (exit status %d); the current model stays", child.returncode)
            self._failed_until = time.monotonic() + AFTER_FAILURE
        outcome = "failed" if child.returncode else "published" if self._version() > before else "refused"
        metrics.RETRAINS.labels(outcome).inc()

    def _version(self) -> int:
        with self._context.database.read() as connection:
            return current_version(connection)
