"""What every bus promises: order within a key, and delivery at least once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from eigenwatch.messages import Message, Topic


class Unreadable(Message, frozen=True, kw_only=True):
    """Stands in for bytes that are not a message of their topic."""

    source: str
    reason: str

    @property
    def key(self) -> str:
        return self.source


@dataclass(frozen=True)
class DeadLetter:
    """A message that was set aside."""

    at: float
    topic: str
    camera: str
    reason: str
    is_replayable: bool
    """Whether its bytes were kept."""


class DeadLetters(Protocol):
    def list(self) -> Sequence[DeadLetter]:
        """Oldest first."""

    def replay(self) -> Sequence[DeadLetter]:
        """Sends back those that can be, then removes and returns them all. Safe to repeat."""


class Service(Protocol):
    """A function of its inputs that knows no transport."""

    def handle(self, message: Any) -> Iterable[Message]:
        """Raises `UnavailableError` to be given the message again. An error in the message itself sets it aside."""


@runtime_checkable
class Stateful(Protocol):
    """A service whose state for a key must move with that key's messages."""

    def save(self, key: str) -> bytes: ...

    def restore(self, key: str, state: bytes | None) -> None: ...


class Consumer(Protocol):
    def poll(self) -> Sequence[Message] | None:
        """Waits briefly. None once the topic is closed and nothing is left."""

    def is_commit_due(self) -> bool:
        """A commit costs far more than a message, so one covers many."""

    def commit(self) -> None:
        """Marks all that was polled as done. If that cannot be done now, it may be delivered again."""

    def set_aside(self, message: Message, reason: str) -> None: ...

    def lag(self) -> int:
        """Messages waiting. Any thread may ask."""

    def close(self) -> None: ...


class Bus(Protocol):
    """Safe to share between threads. Each consumer belongs to one thread."""

    def publish(self, message: Message) -> None:
        """Never drops: waits while the bus is full."""

    def offer(self, message: Message) -> int:
        """Never waits: sheds frames while the bus is full, and returns how many."""

    def flush(self) -> None:
        """Returns once all that was published is safe, or raises `UnavailableError`."""

    def consumer(self, topic: Topic, service: Service) -> Consumer:
        """The consumers of a topic share its keys between them."""

    def close(self, topic: Topic) -> None:
        """This process will publish no more to the topic, and its consumers here should finish."""

    def is_waiting(self) -> bool:
        """Whether what was published is held up by a server."""

    def stop_waiting(self) -> None:
        """From now on `publish` returns at once, so that the process can end."""

    def disconnect(self) -> None:
        """Tries briefly to deliver what is left."""
