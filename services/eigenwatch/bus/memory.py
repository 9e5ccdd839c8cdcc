"""The embedded bus: bounded queues in one process, with pictures passed as they are."""

import itertools
import threading
from collections import defaultdict, deque
from collections.abc import Sequence

from eigenwatch.bus.interface import Bus, Consumer, Service
from eigenwatch.messages import Frame, Message, Topic

CAPACITY = 1024
CAPACITY_PIXELS = 16_000_000  # of the regions waiting for one consumer


def _pixels(message: Message) -> int:
    return sum(region.picture.pixels.size // 3 for region in message.regions) if isinstance(message, Frame) else 0


class _Queue(Consumer):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._messages: deque[Message] = deque()
        self._pixels = 0
        self._closed = False

    def _is_full(self) -> bool:
        return len(self._messages) >= CAPACITY or self._pixels >= CAPACITY_PIXELS

    def put(self, message: Message, *, wait: bool) -> int:
        with self._changed:
            if wait:
                self._changed.wait_for(lambda: self._closed or not self._is_full())
            self._messages.append(message)
            self._pixels += _pixels(message)
            self._changed.notify_all()
            if wait or not self._is_full():
                return 0
            # Only the camera's own frames give way, so a busy one cannot silence a quiet one.
            own = [i for i, old in enumerate(self._messages) if isinstance(old, Frame) and old.key == message.key]
            if len(own) < 2:
                return 0
            self._pixels -= _pixels(self._messages[own[0]])
            del self._messages[own[0]]
            return 1

    def poll(self) -> Sequence[Message] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._messages or self._closed, 1)
            if not self._messages:
                return None if self._closed else []
            message = self._messages.popleft()
            self._pixels -= _pixels(message)
            self._changed.notify_all()
            return [message]

    def is_commit_due(self) -> bool:
        return False

    def commit(self) -> None:
        """Queues do not outlive the process, so there is no position to keep."""

    def set_aside(self, message: Message, reason: str) -> None:
        """The consumer loop's log line is the only record."""

    def lag(self) -> int:
        return len(self._messages)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()


class MemoryBus(Bus):
    """Create a topic's consumers before publishing to it: with none, a message goes nowhere."""

    def __init__(self) -> None:
        self._queues: dict[Topic, list[_Queue]] = defaultdict(list)
        self._lanes: dict[str, int] = defaultdict(itertools.count().__next__)

    def publish(self, message: Message) -> None:
        self._put(message, wait=True)

    def offer(self, message: Message) -> int:
        return self._put(message, wait=False)

    def _put(self, message: Message, *, wait: bool) -> int:
        queues = self._queues[message.topic]
        return queues[self._lanes[message.key] % len(queues)].put(message, wait=wait) if queues else 0

    def flush(self) -> None:
        """Publishing has already finished by the time it returns."""

    def consumer(self, topic: Topic, service: Service) -> Consumer:
        self._queues[topic].append(queue := _Queue())
        return queue

    def close(self, topic: Topic) -> None:
        for queue in self._queues[topic]:
            queue.close()

    def is_waiting(self) -> bool:
        return False

    def stop_waiting(self) -> None:
        """A consumer that gives up closes its queue, which frees whoever waits for it."""

    def disconnect(self) -> None:
        """There is nothing to disconnect from."""
