"""The unlabelled buffer: recent visits' faces, for retraining and for judging again."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

import msgspec

from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import UnlabelledVisit
from eigenwatch.settings.learning import Keep

MOST_ENTRIES = 50_000
NEAR = "near "


class BufferEntry(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    id: str
    """The visit's."""
    encoder: str
    embeddings: list[Embedding] = msgspec.field(name="looks")  # its name in stored entries
    time: float
    stored: float
    moving: bool = True
    beside: list[str] = []
    model: int
    person: str | None
    nearest: str | None
    file: str | None = None
    """For a face from a photo."""

    @property
    def camera(self) -> str:
        return self.embeddings[0].camera

    @property
    def group(self) -> str:
        """The person, or for an unknown face the nearest one, which tells regular strangers apart well enough."""
        return self.person or f"{NEAR}{self.nearest}"

    def as_unlabelled(self) -> UnlabelledVisit:
        return UnlabelledVisit(self.id, self.embeddings, self.time, self.moving, self.beside)


class Slot(NamedTuple):
    stored: float
    id: str
    camera: str
    group: str
    size: int

    @property
    def is_named_photo(self) -> bool:
        """A face from a photo has no camera, and no visit that could change its name."""
        return not self.camera and not self.group.startswith(NEAR)


class Buffer(Protocol):
    """Any call may raise `UnavailableError`."""

    def put(self, entries: Iterable[tuple[BufferEntry, bytes]]) -> None:
        """Each with its best crop as JPEG. One with the same id is replaced."""

    def entries(self) -> Iterator[BufferEntry]:
        """Oldest first."""

    def find(self, ids: Iterable[str]) -> Iterator[BufferEntry]:
        """Those that it has."""

    def crop(self, id: str) -> bytes | None: ...

    def slots(self) -> list[Slot]:
        """Oldest first."""

    def count_since(self, stored: float) -> int: ...

    def remove(self, ids: Iterable[str]) -> None: ...


def trim(buffer: Buffer, keep: Keep, now: float) -> None:
    oldest, slots = now - keep.unknown_hours * 3600, buffer.slots()
    expired = [slot.id for slot in slots if slot.stored < oldest]
    buffer.remove(expired + list(_surplus(slots[len(expired) :], keep.buffer_megabytes * 1e6)))


def _surplus(slots: Sequence[Slot], most_bytes: float) -> Iterator[str]:
    """Ids to remove: each time the oldest visit of the most frequent face on the busiest camera."""
    size, count = sum(slot.size for slot in slots), len(slots)
    cameras: dict[str, dict[str, deque[Slot]]] = defaultdict(lambda: defaultdict(deque))
    for slot in slots:
        cameras[slot.camera][slot.group].append(slot)
    groups = {name: sorted((-len(queue), group) for group, queue in each.items()) for name, each in cameras.items()}
    busiest = sorted((sum(length for length, _ in heap), name) for name, heap in groups.items())
    while size > most_bytes or count > MOST_ENTRIES:
        camera = _take(busiest)
        slot = cameras[camera][_take(groups[camera])].popleft()
        size, count = size - slot.size, count - 1
        yield slot.id


def _take(heap: list[tuple[int, str]]) -> str:
    """The name with the highest count in a heap of negated counts. Its count falls by one."""
    count, name = heap[0]
    heapq.heapreplace(heap, (count + 1, name))
    return name
