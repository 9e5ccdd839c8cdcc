import itertools
import threading

import numpy as np
import pytest

from eigenwatch.common.errors import UnavailableError
from eigenwatch.messages import StreamEnd
from eigenwatch.site.runtime import Runtime
from tests.support.cluster.messages import Collector, Tally, frame
from tests.support.commands import eventually

CAMERAS = ["door", "hall", "yard", "vchod/č. 1", "garage", "roof"]


@pytest.fixture
def runtime(adapters):
    return Runtime(adapters.open_bus())


def test_consumers_share_the_keys_and_each_key_stays_in_order(runtime):
    workers, indexes = [Collector(), Collector()], itertools.count()

    def is_shared():
        """Whether one round of frames went to both workers, and each frame to one of them."""
        index = next(indexes)
        for camera in CAMERAS:
            runtime.bus.publish(frame(camera, index))

        def shares():
            return [[camera for camera in CAMERAS if index in worker.indexes(camera)] for worker in workers]

        eventually(lambda: set().union(*shares()) == set(CAMERAS))
        return index > 10 and all(shares()) and sum(map(len, shares())) == len(CAMERAS)

    with runtime:
        runtime.consume("detect", "frames", workers)
        eventually(is_shared)
    for worker, camera in itertools.product(workers, CAMERAS):
        first_deliveries = list(dict.fromkeys(worker.indexes(camera)))
        assert first_deliveries == sorted(first_deliveries)


def test_a_stop_drains_each_service_into_the_next_with_pictures_intact(runtime):
    picture = np.dstack([np.add.outer(np.arange(64), np.arange(64)).astype("u1")] * 3)
    seen, last = [], Collector()

    class Looking(Tally):
        def handle(self, message):
            seen.append(message.regions[0].picture.pixels)
            return super().handle(message)

    with runtime:
        runtime.consume("recognize", "faces", [last])
        runtime.consume("detect", "frames", [Looking()])
        runtime.bus.publish(frame("door", 0, picture))
        eventually(lambda: last.messages)
        for index in range(1, 20):
            runtime.bus.publish(frame("door", index, picture))
    assert [faces.revision for faces in last.messages] == list(range(1, 21))
    assert np.abs(seen[-1].astype(int) - picture).max() <= 2


def test_a_failing_message_is_set_aside_and_an_unavailable_store_is_waited_for(runtime):
    back = threading.Event()

    class Fussy(Collector):
        def handle(self, message):
            if message.index == 1:
                raise ValueError("not this one")
            if message.index == 2 and not back.is_set():
                raise UnavailableError("the disk is full")
            return super().handle(message)

    with runtime:
        runtime.consume("detect", "frames", [service := Fussy()])
        for index in range(100):
            runtime.bus.publish(frame("door", index))
        eventually(lambda: service.messages and runtime.is_waiting())
        eventually(runtime.consumers["detect"][0].lag)
        back.set()
        eventually(lambda: len(service.messages) == 99 and not runtime.consumers["detect"][0].lag())
        assert not runtime.is_waiting()
    assert service.indexes("door") == [0, *range(2, 100)]
    assert runtime.loops[0].set_aside == 1


def test_offered_frames_either_arrive_or_are_counted_and_the_end_always_arrives(runtime):
    picture, service = np.zeros((1000, 1000, 3), "u1"), Collector()
    service.open.clear()
    with runtime:
        runtime.consume("detect", "frames", [service])
        shed = sum(runtime.bus.offer(frame("door", index, picture)) for index in range(40))
        shed += runtime.bus.offer(StreamEnd(camera="door", connection="c", gap=True))
        service.open.set()
        eventually(lambda: service.messages and isinstance(service.messages[-1], StreamEnd))
    arrived = service.indexes("door")
    assert len(arrived) + shed == 40
    assert arrived == sorted(arrived)
