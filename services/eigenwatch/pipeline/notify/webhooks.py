"""A queue for each webhook, kept in the database and emptied by a thread of its own."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from eigenwatch.common.errors import UnavailableError
from eigenwatch.common.names import derived_id
from eigenwatch.common.retrying import Retries, pause_after
from eigenwatch.pipeline.notify import metrics
from eigenwatch.pipeline.notify.filters import people_meant, wants
from eigenwatch.pipeline.notify.payload import describe
from eigenwatch.pipeline.notify.posting import Receiver
from eigenwatch.settings.notify import Webhook
from eigenwatch.storage import deliveries
from eigenwatch.storage.camera_names import read_camera_names
from eigenwatch.storage.clock import read_clock
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.deliveries import LONGEST_RETRY, Arrival, Delivery

log = logging.getLogger(__name__)
LONGEST_PAUSE = 15  # seconds between two attempts at a receiver that takes nothing


class WebhookSender:
    def __init__(self, database: Database, folder: Path, webhooks: Sequence[Webhook], index: int) -> None:
        self.webhook = webhook = webhooks[index]
        self.label = str(index + 1)
        # Its queue stays its own when others are added, or when its secret or its filters change.
        self.id = derived_id(webhook.url, sum(other.url == webhook.url for other in webhooks[:index]))
        self.wake = threading.Event()
        self._database, self._receiver = database, Receiver(webhook, folder)
        self._retries, self._posted = Retries(f"webhook {self.label}", LONGEST_PAUSE), ""
        self._accepted, self._failed = (metrics.POSTS.labels(self.label, each) for each in ("accepted", "failed"))
        self._expired = metrics.EXPIRED.labels(self.label)

    def step(self) -> float:
        """Makes one attempt, if one is due. Returns how many seconds to wait, unless woken."""
        with self._database.read() as connection:
            delivery = deliveries.next_delivery(connection, self.id, time.time())
            is_overdue = delivery and delivery.arrival.at < self._oldest(connection)
            payload = describe(connection, delivery.arrival) if delivery and not delivery.camera_is_removed else None
        if delivery is None:
            return 1
        if is_overdue:
            self.trim()
        elif delivery.id == self._posted:  # it was accepted, but noting that failed: do not post it again
            self._reschedule(delivery, None)
        elif payload is None:
            with self._database.write() as connection:
                deliveries.discard(connection, [delivery.id])
        else:
            try:
                self._receiver.post(payload)
            except UnavailableError as error:
                return self._try_later(delivery, error)
            self._finish(delivery)
        return 0

    def trim(self) -> None:
        """Keeps the queue within its limits of age and size."""
        with self._database.read() as connection:
            overdue = deliveries.overdue(connection, self.id, self._oldest(connection))
            metrics.WAITING.labels(self.label).set(deliveries.count_waiting(connection, self.id) - len(overdue))
        if overdue:
            with self._database.write() as connection:
                deliveries.discard(connection, overdue)
            self._expired.inc(len(overdue))
            log.warning("webhook %s: gave up %d posts that were too old or too many", self.label, len(overdue))

    def _oldest(self, connection: Connection) -> float:
        return read_clock(connection).believed - self.webhook.retry_hours * 3600

    def _finish(self, delivery: Delivery) -> None:
        self._accepted.inc()
        self._retries.succeeded()
        self._posted = delivery.id
        self._reschedule(delivery, None)

    def _try_later(self, delivery: Delivery, error: UnavailableError) -> float:
        self._failed.inc()
        self._retries.failed(error)
        self._reschedule(delivery, time.time() + pause_after(delivery.attempts + 1, LONGEST_RETRY))
        return self._retries.pause

    def _reschedule(self, delivery: Delivery, due: float | None) -> None:
        with self._database.write() as connection:
            deliveries.reschedule(connection, delivery, due)


def enqueue(senders: Sequence[WebhookSender], connection: Connection, arrivals: Sequence[Arrival]) -> None:
    if not arrivals:
        return
    meant, names = people_meant(connection, [sender.webhook for sender in senders]), read_camera_names(connection)
    for sender in senders:
        for arrival in arrivals:
            if wants(sender.webhook, arrival, meant, names) and not deliveries.is_cooling_down(
                connection, sender.id, arrival, sender.webhook.cooldown_seconds
            ):
                deliveries.enqueue(connection, derived_id(sender.id, arrival.visit, arrival.person), sender.id, arrival)
