"""Faults made under load, and a count of what they cost. Shared by the tests and the benchmark."""

import contextlib
import itertools
import signal
import time

from kafka.partitioner.default import murmur2

from eigenwatch.common.codec import Picture, unpack
from eigenwatch.messages import TOPICS, Frame, Region, StreamEnd
from eigenwatch.pipeline.detect.service import Detect
from eigenwatch.storage.status import camera_statuses
from tests.support.commands import eventually
from tests.support.footage import scene, walk

PATIENCE = 180  # seconds


class Probe(contextlib.AbstractContextManager):
    """Sends one short visit down every partition, and waits for all of them to be stored."""

    def __init__(self, deployment, photo):
        self._site, self._rounds = deployment.site, itertools.count()
        self._bus = self._site.resources.adapters.open_bus()
        count = deployment.settings["cluster"]["kafka"]["partitions"]
        names = (f"probe{number}" for number in range(50 * count))
        self._cameras = {(murmur2(name.encode()) & 0x7FFFFFFF) % count: name for name in names}.values()
        self._pictures = [Picture(pixels) for pixels in list(scene([walk(photo, -1, 0.8)], 0.8))[::5]]

    def __exit__(self, *_):
        self._bus.disconnect()

    def send(self):
        connection, now = f"round{next(self._rounds)}", time.time()
        for camera in self._cameras:
            stream = {"camera": camera, "connection": connection}
            for index, picture in enumerate(self._pictures):
                regions = [Region(0, 0, picture)]
                self._bus.publish(Frame(**stream, index=index, time=now + index / 5, size=(640, 360), regions=regions))
            self._bus.publish(StreamEnd(**stream, gap=False))
        return connection

    def stored(self, connection):
        """Their visits, once there is one for every partition."""
        visits = [visit for visit in self._site.visits() if visit.connection == connection and visit.ended]
        return visits if {visit.camera for visit in visits} == set(self._cameras) else []

    def __call__(self):
        connection = self.send()
        return eventually(lambda: self.stored(connection), PATIENCE)


def disturb(deployment, probe):
    """Makes each fault in turn, and yields it with the seconds until work had resumed."""

    def timed(wait):
        began = time.monotonic()
        wait()
        return time.monotonic() - began

    for service in ("detect", "recognize", "record"):
        deployment.alive(service)[0].stop(signal.SIGKILL)
        deployment.serve(service)
        yield f"kill -9 a {service} replica", timed(probe)
        deployment.settle()
    added = deployment.serve("detect")
    eventually(lambda: '"started"' in added.running.stderr, PATIENCE)
    yield "add a detect replica", timed(lambda: (deployment.settle(), probe()))
    assert deployment.alive("detect")[0].stop() == 0
    yield "remove a detect replica", timed(probe)
    servers = deployment.servers
    for name, server in (("Kafka", servers.kafka), ("PostgreSQL", servers.postgres), ("Redis", servers.redis)):
        server.kill() if server is servers.kafka else server.stop()
        time.sleep(2)
        server.start()
        yield f"restart {name}", timed(probe)
    eventually(lambda: any(deployment.site.resources.context.buffer.crop(visit.id) for visit in probe()), PATIENCE)
    cameras = len(deployment.site.resources.cameras())
    max(deployment.alive("ingest"), key=lambda replica: replica.metric("camera_up")).stop(signal.SIGKILL)
    assert deployment.total("ingest", "camera_up") < cameras
    yield "kill -9 an ingest replica", timed(lambda: eventually(lambda: all_up(deployment), PATIENCE))


def all_up(deployment):
    statuses, cameras = camera_statuses(deployment.site.resources.status_cache), deployment.site.resources.cameras()
    return deployment.total("ingest", "camera_up") == len(cameras) == sum(s.state == "up" for s in statuses.values())


def audit(deployment):
    """Stops ingest. Gives the visits that an undisturbed detect finds in the frames topic, and those stored."""
    for replica in deployment.alive("ingest"):
        assert replica.stop() == 0
    deployment.drain()
    detect = Detect(deployment.site.stack)
    frames = (
        unpack(record.value, TOPICS["frames"]) for record in deployment.servers.records(f"{deployment.name}.frames")
    )
    expected = {faces.id: faces.ended for frame in frames for faces in detect.handle(frame)}
    return expected, {visit.id: visit.ended for visit in deployment.site.visits()}
