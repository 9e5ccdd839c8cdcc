"""Keeping a broker in step with the site, and passing arrivals on to it."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from msgspec.json import encode

from eigenwatch.pipeline.notify import metrics
from eigenwatch.pipeline.notify.broker import MqttBroker, address_of
from eigenwatch.pipeline.notify.erasure import buried_topics, traces
from eigenwatch.pipeline.notify.payload import describe
from eigenwatch.pipeline.notify.retained import Retained
from eigenwatch.pipeline.notify.topics import OFFLINE, ONLINE, Topics
from eigenwatch.storage.database import Database
from eigenwatch.storage.deliveries import Arrival
from eigenwatch.storage.status import StatusCache

log = logging.getLogger(__name__)
MOST_WAITING = 1000
STALE = 60  # seconds after which an arrival would ring a bell for somebody who has gone
STARTING = 10  # seconds in which cameras may not have reported yet


class Publisher:
    def __init__(self, database: Database, status_cache: StatusCache, folder: Path, topics: Topics) -> None:
        self._database, self._status_cache, self._folder, self._topics = database, status_cache, folder, topics
        self.arrivals: deque[Arrival] = deque(maxlen=MOST_WAITING)
        self.wake = threading.Event()
        self._address, self._started = address_of(topics.settings), time.monotonic()

    def publish_while(self, is_wanted: Callable[[], bool]) -> None:
        """For the life of one connection."""
        topics, up = self._topics, metrics.MQTT_UP.labels(self._address)
        # Replicas share a client id, so the broker has dropped one and sent its will before the next says "online".
        broker = MqttBroker(topics.settings, self._folder, f"eigenwatch{topics.site}", (topics.status, OFFLINE))
        try:
            with broker:
                wanted = Retained(topics, self._status_cache)
                strays = self._republish(broker, wanted)
                up.set(1)
                log.info("MQTT is publishing to %s under %s/", self._address, topics.base)
                self._follow(broker, wanted, strays, is_wanted)
                broker.send([(topics.status, OFFLINE)], retain=True)
        finally:
            up.set(0)
        metrics.MQTT_UP.remove(self._address)  # a replica on standby is not a broker that is down

    def _republish(self, broker: MqttBroker, wanted: Retained) -> list[str]:
        """Returns the topics of cameras that the site does not seem to have, but may yet."""
        topics = self._topics
        found = broker.retained(topics.filters, topics.marker)
        with self._database.read() as connection:
            wanted.refresh(connection)
            gone = {*buried_topics(connection, topics), *traces(found, wanted.names)}
        unwanted = found.keys() - wanted.messages.keys() - {topics.status}
        gone |= {topic for topic in unwanted if not topics.is_of_a_camera(topic)}
        broker.send((dict.fromkeys(gone, b"") | wanted.messages | {topics.status: ONLINE}).items(), retain=True)
        return list(unwanted - gone)

    def _follow(self, broker: MqttBroker, wanted: Retained, strays: list[str], is_wanted: Callable[[], bool]) -> None:
        while True:
            self.wake.clear()
            is_last = not is_wanted()
            with self._database.read() as connection:
                changes = wanted.refresh(connection)
            if strays and time.monotonic() > self._started + STARTING:
                changes |= {topic: b"" for topic in strays if topic not in wanted.messages}
                strays = []
            broker.send(changes.items(), retain=True)  # first, so that whoever acts on an arrival finds them current
            self._pass_on(broker)
            broker.keep_alive()
            if is_last:
                return
            self.wake.wait(1)

    def _pass_on(self, broker: MqttBroker) -> None:
        while self.arrivals:
            arrival = self.arrivals.popleft()
            try:
                with self._database.read() as connection:
                    payload = describe(connection, arrival) if arrival.at > time.time() - STALE else None
                if payload:
                    broker.send([(self._topics.camera(arrival.camera, "arrival"), encode(payload))], retain=False)
            except Exception:
                self.arrivals.appendleft(arrival)
                raise
