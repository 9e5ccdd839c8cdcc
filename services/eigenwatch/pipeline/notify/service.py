"""The notify service. The broker and each webhook have a thread of their own, so that none waits for another."""

import contextlib
import logging
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.pipeline.notify.arrivals import LATE, Arrivals, begin_reading
from eigenwatch.pipeline.notify.cameras import listed_cameras, running_cameras
from eigenwatch.pipeline.notify.filters import mistakes, remember_people
from eigenwatch.pipeline.notify.mqtt import STARTING, Publisher
from eigenwatch.pipeline.notify.network import trust
from eigenwatch.pipeline.notify.topics import site_topics
from eigenwatch.pipeline.notify.webhooks import WebhookSender, enqueue
from eigenwatch.settings import Settings
from eigenwatch.storage import deliveries, leases
from eigenwatch.storage.database import Database
from eigenwatch.storage.status import StatusCache

log = logging.getLogger(__name__)
POLL_SECONDS = 0.05
TIDY_SECONDS = 2
RETRY_SECONDS = 2
FAREWELL_SECONDS = 3  # for which a stop waits for brokers and receivers
LEASE, LEASE_SECONDS = "notify", 30


class Notify:
    def __init__(
        self, database: Database, status_cache: StatusCache, settings: Settings, folder: Path, *, shared: bool
    ) -> None:
        """With `shared`, other replicas may run too, and only the one with the lease works."""
        self._database, self._status_cache, self._settings = database, status_cache, settings
        self._senders = [
            WebhookSender(database, folder, settings.webhooks, index) for index in range(len(settings.webhooks))
        ]
        self._publisher = None
        if settings.mqtt:
            if settings.mqtt.ca_file:
                trust(folder, settings.mqtt.ca_file)  # a wrong path should stop the start
            self._publisher = Publisher(database, status_cache, folder, site_topics(database, settings.mqtt))
        with database.write() as connection:
            begin_reading(connection)
        self._arrivals = Arrivals(database, status_cache, partial(enqueue, self._senders))
        self._holder = secrets.token_hex(8) if shared else None
        self._leads_until = 0.0 if shared else float("inf")
        self._has_resumed = False
        self._ending = threading.Event()
        self._problems: dict[str, str] = {}
        self._warned: set[str] = set()
        self._check_at = time.monotonic() + STARTING

    def run(self, stop: threading.Event) -> None:
        work: list[Callable[[], None]] = [self._keep_house, *(partial(self._post, each) for each in self._senders)]
        if self._publisher:
            work.append(partial(self._publish, self._publisher))
        threads = [threading.Thread(target=each, name="notify", daemon=True) for each in work]
        for thread in threads:
            thread.start()
        while not stop.wait(POLL_SECONDS):
            self._announce()
        self._announce()  # the visits that the stop closed
        self._ending.set()
        self._wake_senders()
        if self._publisher:
            self._publisher.wake.set()
        deadline = time.monotonic() + FAREWELL_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        self._leads_until = 0
        if self._holder:
            with self._surviving("notify"), self._database.write() as connection:
                leases.release(connection, LEASE, self._holder)

    @property
    def _leads(self) -> bool:
        return time.monotonic() < self._leads_until

    def _announce(self) -> None:
        with self._surviving("notify"):
            if self._leads and not self._has_resumed:
                self._arrivals.resume()
                self._has_resumed = True
            while self._leads and self._has_resumed:
                before, arrivals = self._arrivals.cursor, self._arrivals.step()
                if arrivals:
                    self._wake_senders()
                if self._publisher and (arrivals or self._arrivals.cursor != before):
                    self._publisher.arrivals.extend(arrivals)
                    self._publisher.wake.set()
                if self._arrivals.cursor == before:
                    return
            self._has_resumed = False

    def _wake_senders(self) -> None:
        for sender in self._senders:
            sender.wake.set()

    def _post(self, sender: WebhookSender) -> None:
        while True:
            sender.wake.clear()
            is_last, pause = self._ending.is_set(), 1.0
            with self._surviving(f"webhook {sender.label}"):
                pause = sender.step() if self._leads else pause
            if is_last and pause:
                return
            sender.wake.wait(pause)

    def _publish(self, publisher: Publisher) -> None:
        def is_wanted() -> bool:
            self._problems.pop("MQTT", None)  # it has connected, so the next failure is news
            return self._leads and not self._ending.is_set()

        while True:
            if leads := self._leads:
                with self._surviving("MQTT"):
                    publisher.publish_while(is_wanted)
            if self._ending.wait(RETRY_SECONDS if leads else POLL_SECONDS):
                return

    def _keep_house(self) -> None:
        while True:
            with self._surviving("notify's upkeep"):
                self._claim()
                if self._leads:
                    self._tidy()
                    self._check_filters()
            if self._ending.wait(TIDY_SECONDS):
                return

    def _claim(self) -> None:
        if self._holder and (now := time.monotonic()) > self._leads_until - LEASE_SECONDS / 2:
            with self._database.write() as connection:
                is_ours = leases.claim(connection, LEASE, self._holder, LEASE_SECONDS)
            self._leads_until = now + 0.8 * LEASE_SECONDS if is_ours else 0  # to stop before another can start

    def _tidy(self) -> None:
        remember_people(self._database, self._settings.webhooks)
        spent = time.time() - 2 * LATE  # nothing so old is announced, so nothing need be compared with it
        cooled = {sender.id: spent - sender.webhook.cooldown_seconds for sender in self._senders}
        deliveries.prune(self._database, spent, cooled)
        for sender in self._senders:
            sender.trim()

    def _check_filters(self) -> None:
        if time.monotonic() < self._check_at:
            return
        self._check_at = time.monotonic() + STARTING
        keep_unknown = self._settings.keep.unknown_people
        with self._database.read() as connection:
            cameras = listed_cameras(connection) | running_cameras(self._status_cache).keys()
            found = {
                f"webhook {sender.label}: {mistake}"
                for sender in self._senders
                for mistake in mistakes(connection, sender.webhook, cameras, keep_unknown=keep_unknown)
            }
        for warning in sorted(found - self._warned):
            log.warning("%s", warning)
        self._warned = found

    @contextlib.contextmanager
    def _surviving(self, name: str) -> Iterator[None]:
        """No fault in notify may stop the cameras. Each is logged once."""
        try:
            yield
        except Exception as error:
            is_foreseen = isinstance(error, EigenwatchError)
            problem = str(error) if is_foreseen else f"internal error ({type(error).__name__})"
            if problem != self._problems.get(name):
                log.warning("%s will try again: %s", name, problem, exc_info=not is_foreseen)
            self._problems[name] = problem
        else:
            self._problems.pop(name, None)
