"""One connection to an MQTT broker, used by one thread. Every call is confirmed, or raises `UnavailableError`."""

import secrets
import socket
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from eigenwatch.common.errors import UnavailableError
from eigenwatch.pipeline.notify.network import reason, trust
from eigenwatch.settings.notify import Mqtt

TIMEOUT = 5  # seconds without a word from the broker
KEEP_ALIVE = 20
WINDOW = 100  # messages that may be unconfirmed


def port_of(settings: Mqtt) -> int:
    return settings.port or (8883 if settings.tls else 1883)


def address_of(settings: Mqtt) -> str:
    return f"{settings.host}:{port_of(settings)}"


class MqttBroker:
    """Never reconnects: a new connection starts from the database, so nothing stale is sent again."""

    def __init__(self, settings: Mqtt, folder: Path, client_id: str = "", will: tuple[str, bytes] | None = None):
        self._settings = settings
        self._received: dict[str, MQTTMessage] = {}
        self._unconfirmed: set[int] = set()
        self._refusal, self._heard, self._sent = "", 0.0, 0.0
        client_id = client_id or f"eigenwatch{secrets.token_hex(6)}"
        self._client = client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        client.connect_timeout, client.max_inflight_messages = TIMEOUT, WINDOW
        client.username_pw_set(settings.username or None, settings.password or None)
        if settings.tls:
            client.tls_set_context(trust(folder, settings.ca_file))
        if will:
            client.will_set(*will, qos=1, retain=True)

    def __enter__(self) -> Self:
        client = self._client
        client.on_connect, client.on_message, client.on_publish = self._on_connect, self._on_message, self._on_publish
        try:
            client.connect(self._settings.host, port_of(self._settings), KEEP_ALIVE)
            if isinstance(opened := client.socket(), socket.socket):
                opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._wait(client.is_connected)
        except (OSError, UnavailableError) as error:
            self.__exit__(type(error))
            raise (self._failure(reason(error)) if isinstance(error, OSError) else error) from None
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """After a failure there is no goodbye, so that the broker publishes the will."""
        client = self._client
        if failure is None:
            client.disconnect()
        if opened := client.socket():
            opened.close()
        client.on_connect = client.on_message = client.on_publish = None  # or its sockets wait for the collector

    def send(self, messages: Iterable[tuple[str, bytes]], *, retain: bool) -> None:
        """An empty retained message deletes the one before."""
        for topic, payload in messages:
            self._wait(lambda: len(self._unconfirmed) < WINDOW)
            self._unconfirmed.add(self._client.publish(topic, payload, qos=1, retain=retain).mid)
            self._sent = time.monotonic()
        self._wait(lambda: not self._unconfirmed)

    def retained(self, filters: Sequence[str], marker: str) -> dict[str, bytes]:
        """What the broker holds. MQTT marks no end to that, so a message to ourselves on `marker` does."""
        topics = [*filters, marker := f"{marker}/{secrets.token_hex(4)}"]
        self._received = {}
        self._client.subscribe([(topic, 0) for topic in topics])
        for _ in range(TIMEOUT):  # a broker whose queue is full drops the marker too
            self.send([(marker, b"check")], retain=False)
            if self._wait_at_most(1, lambda: marker in self._received):
                self._client.unsubscribe(topics)
                found, self._received = self._received, {}
                return {topic: bytes(message.payload) for topic, message in found.items() if message.retain}
        raise self._failure(f"this user must be allowed to read and write under {marker.rsplit('/', 2)[0]}/")

    def keep_alive(self, seconds: float = 0) -> None:
        if self._client.loop(seconds):
            raise self._failure(self._refusal or f"it closed the connection{self._advice()}")

    def _advice(self) -> str:
        if not self._heard:
            return "; check the port and `tls`"
        if time.monotonic() > self._sent + TIMEOUT:
            return ""
        settings = self._settings  # some brokers answer a forbidden write by hanging up
        prefixes = "/ and ".join([settings.prefix, *[settings.discovery_prefix] * settings.discovery])
        return f"; if it is still running, check that this user may write under {prefixes}/"

    def _wait(self, is_done: Callable[[], bool]) -> None:
        if not self._wait_at_most(TIMEOUT, is_done):
            raise self._failure("it did not answer in time")

    def _wait_at_most(self, silence: float, is_done: Callable[[], bool]) -> bool:
        began = time.monotonic()
        while not is_done():
            is_late = time.monotonic() > max(began, self._heard) + silence
            self.keep_alive(0.05)
            if is_late and time.monotonic() > self._heard + silence:
                return is_done()
        return True

    def _failure(self, problem: str) -> UnavailableError:
        return UnavailableError(f"the MQTT broker at {address_of(self._settings)}: {problem}")

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, code: Any, _properties: Any) -> None:
        self._heard = time.monotonic()
        if code.is_failure:
            self._refusal = f"it refused the connection ({str(code).lower()}); check the username and password"

    def _on_message(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        if message.topic not in self._received:
            self._heard, self._received[message.topic] = time.monotonic(), message

    def _on_publish(self, _client: Client, _data: Any, id: int, *_: Any) -> None:
        self._heard = time.monotonic()
        self._unconfirmed.discard(id)
