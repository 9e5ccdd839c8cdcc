import time

import numpy as np

from eigenwatch.common.types import Embedding, Traits
from eigenwatch.settings.learning import Keep
from eigenwatch.storage.buffer import BufferEntry, trim

TRAITS = Traits(width=80, sharpness=0.5, brightness=120, turn=0.1, grey=False, confidence=0.9)


def entry(id, stored, camera="door", person=None):
    embeddings = [Embedding(np.arange(8, dtype="f4"), TRAITS, camera)]
    facts = {"encoder": "e", "model": 1, "person": person, "nearest": "n"}
    return BufferEntry(id=id, embeddings=embeddings, time=stored, stored=stored, **facts), f"crop of {id}".encode()


def test_entries_come_back_whole_and_oldest_first_in_another_process(adapters, reopen):
    now = time.time()
    adapters.buffer.put([entry("b", now), entry("c", now - 5, "hall", "ann"), entry("a", now)])
    buffer = reopen().buffer
    assert [each.id for each in buffer.entries()] == [slot.id for slot in buffer.slots()] == ["c", "a", "b"]
    first, slot = next(iter(list(buffer.entries()))), buffer.slots()[0]
    assert first.embeddings[0].vector.tolist() == list(range(8))
    assert (first.embeddings[0].traits, first.stored) == (TRAITS, now - 5)
    assert (slot.camera, slot.group, slot.stored) == ("hall", "ann", now - 5)
    assert [each.person for each in buffer.find(["nobody", "c"])] == ["ann"]
    assert (buffer.crop("c"), buffer.crop("nobody")) == (b"crop of c", None)
    assert [buffer.count_since(since) for since in (0, now - 5, now)] == [3, 2, 0]


def test_putting_and_removing_are_safe_to_repeat(adapters):
    buffer, now = adapters.buffer, time.time()
    buffer.put([])
    buffer.remove([])
    buffer.put(entry(str(number), now) for number in range(1200))
    buffer.put([entry("7", now + 1, person="ann")])
    assert (len(buffer.slots()), list(buffer.entries())[-1].person) == (1200, "ann")
    for _ in range(2):
        buffer.remove(str(number) for number in range(1, 1200))
    assert [each.id for each in buffer.entries()] == [slot.id for slot in buffer.slots()] == ["0"]
    assert (buffer.count_since(0), buffer.crop("7")) == (1, None)


def test_trimming_drops_the_expired_and_then_the_busiest_camera(adapters):
    buffer, now = adapters.buffer, time.time()
    buffer.put([entry("old", now - 73 * 3600), entry("quiet", now - 100, "yard")])
    buffer.put(entry(f"busy{number}", now - 50 + number) for number in range(10))
    trim(buffer, Keep(buffer_megabytes=3.5 * buffer.slots()[-1].size / 1e6), time.time())
    assert [slot.id for slot in buffer.slots()] == ["quiet", "busy8", "busy9"]
