"""Hearing that a model was published. Every recognizer must hear it, so no consumer group is used."""

from typing import Any

from kafka import TopicPartition

from eigenwatch.bus.kafka.broker import KafkaBroker, hang_up
from eigenwatch.common.errors import UnavailableError


class Announcements:
    def __init__(self, broker: KafkaBroker) -> None:
        self._broker = broker
        self._client: Any = None

    def heard(self) -> bool:
        """Waits briefly for one. The database says which model is the newest, so their content does not matter."""
        try:
            with self._broker.translated():
                if self._client is None:
                    self._client = self._broker.consumer(fetch_max_wait_ms=5000)
                    self._client.assign([TopicPartition(self._broker.name("models"), 0)])
                return bool(self._client.poll(1000))
        except UnavailableError:
            self.close()
            raise

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            hang_up(client)
