"""The notify service. The broker and each webhook have a thread of their own, so that none waits for another.

Every thread survives any error, since no fault in notify may stop the cameras.
"""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from eigenwatch.common.retrying import Retries
from eigenwatch.pipeline.notify.arrivals import LATE, Arrivals, begin_reading
from eigenwatch.pipeline.notify.cameras import running_cameras
from eigenwatch.pipeline.notify.filters import mistakes, remember_people
from eigenwatch.pipeline.notify.mqtt import STARTING, Publisher
from eigenwatch.pipeline.notify.network import trust
from eigenwatch.pipeline.notify.topics import site_topics
from eigenwatch.pipeline.notify.webhooks import WebhookSender, enqueue
from eigenwatch.settings import Settings
from eigenwatch.storage import deliveries
from eigenwatch.storage.cameras import camera_keys
from eigenwatch.storage.database import Database
from eigenwatch.storage.leases import Lease
from eigenwatch.storage.status import StatusCache

log = logging.getLogger(__name__)
POLL_SECONDS = 0.05
TIDY_SECONDS = 2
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
        self._lease = Lease(database, LEASE, LEASE_SECONDS) if shared else None
        self._has_resumed = False
        self._ending = threading.Event()
        self._announcing = Retries("notify")
        self._warned: set[str] = set()
        self._check_at = time.monotonic() + STARTING

    def run(self, stop: threading.Event) -> None:
        work: list[Callable[[], None]] = [self._keep_house, *(partial(self._post, each) for each in self._senders)]
        if self._publisher:
            work.append(partial(self._publish, self._publisher))
        threads = [threading.Thread(target=each, name="notify", daemon=True) for each in work]
        for thread in threads:
            thread.start()
        while not stop.wait(max(POLL_SECONDS, self._announcing.pause)):
            self._announce()
        self._announce()  # the visits that the stop closed
        self._ending.set()
        self._wake_senders()
        if self._publisher:
            self._publisher.wake.set()
        deadline = time.monotonic() + FAREWELL_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        if self._lease:
            self._lease.release()

    @property
    def _leads(self) -> bool:
        return self._lease is None or self._lease.is_held

    def _announce(self) -> None:
        with self._announcing.attempt(Exception):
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
        retries = Retries(f"the queue of webhook {sender.label}")
        while True:
            sender.wake.clear()
            is_last, pause = self._ending.is_set(), 1.0
            with retries.attempt(Exception):
                pause = sender.step() if self._leads else pause
            if is_last and pause:
                return
            sender.wake.wait(max(pause, retries.pause))

    def _publish(self, publisher: Publisher) -> None:
        retries = Retries("MQTT")

        def is_wanted() -> bool:
            retries.succeeded()  # it is asked only while connected
            return self._leads and not self._ending.is_set()

        while True:
            if self._leads:
                with retries.attempt(Exception):
                    publisher.publish_while(is_wanted)
            if self._ending.wait(max(POLL_SECONDS, retries.pause)):
                return

    def _keep_house(self) -> None:
        retries = Retries("notify's upkeep")
        while True:
            with retries.attempt(Exception):
                if self._lease is None or self._lease.hold():
                    self._tidy()
                    self._check_filters()
            if self._ending.wait(TIDY_SECONDS):
                return

    def _tidy(self) -> None:
        remember_people(self._database, self._settings.webhooks)
        spent = time.time() - 2 * LATE  # no arrival is announced this late, so older rows cannot suppress one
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
            cameras = camera_keys(connection) | running_cameras(self._status_cache).keys()
            found = {
                f"webhook {sender.label}: {mistake}"
                for sender in self._senders
                for mistake in mistakes(connection, sender.webhook, cameras, keep_unknown=keep_unknown)
            }
        for warning in sorted(found - self._warned):
            log.warning("%s", warning)
        self._warned = found
