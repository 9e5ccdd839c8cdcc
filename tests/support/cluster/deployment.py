"""A cluster site with one process for each replica, as the tests, the benchmark and the cluster demo run it."""

import contextlib
import itertools
import json
import re
import signal
from functools import cached_property

import httpx
import psutil
from kafka import OffsetSpec, TopicPartition
from prometheus_client.parser import text_string_to_metric_families

from eigenwatch.settings import Camera
from eigenwatch.site import Site
from eigenwatch.storage.cameras import save_camera
from tests.support.commands import Command, eventually

READERS = ("detect", "recognize", "record")


def variables_for(settings, prefix="EIGENWATCH_"):
    variables = {}
    for key, value in settings.items():
        name = prefix + key.upper()
        variables |= variables_for(value, f"{name}__") if isinstance(value, dict) else {name: str(value)}
    return variables


def add_cameras(site, sources):
    with site.resources.database.write() as connection:
        for name, url in sources.items():
            save_camera(connection, Camera(name=name, url=str(url)))


class Replica:
    def __init__(self, service, running):
        self.service, self.running = service, running

    @property
    def is_alive(self):
        return self.running.process.poll() is None

    @cached_property
    def url(self):
        found = eventually(lambda: re.search(r"http://[\d.]+:\d+", self.running.stderr) or not self.is_alive, 180)
        assert self.is_alive, self.running.stderr
        return found[0]

    @property
    def logs(self):
        return [json.loads(line) for line in self.running.stderr.split("\n")[:-1]]

    def get(self, path):
        return httpx.get(self.url + path, timeout=30, trust_env=False, verify=False)

    def health(self):
        return self.get("/healthz").json()["status"]

    def metric(self, name, **labels):
        """The sum of its series that have these labels."""
        samples = [
            sample for family in text_string_to_metric_families(self.get("/metrics").text) for sample in family.samples
        ]
        return sum(s.value for s in samples if s.name == f"eigenwatch_{name}" and labels.items() <= s.labels.items())

    def cpu(self):
        return sum(psutil.Process(self.running.process.pid).cpu_times()[:4])

    def stop(self, how=signal.SIGTERM):
        return self.running.stop(how)


class Deployment(contextlib.ExitStack):
    """Each replica has a folder of its own, so nothing passes through a shared disk."""

    def __init__(self, servers, folder, **settings):
        super().__init__()
        self.servers, self._folder, self._hosts = servers, folder, itertools.count()
        self.settings = settings if "cluster" in settings else {"cluster": servers.new_site(), **settings}
        self.name = self.settings["cluster"]["name"]
        self.cli = self.enter_context(Command(folder / "desk", **variables_for(self.settings)))
        self.replicas = []

    @cached_property
    def site(self):
        return self.enter_context(Site(self.cli.site, **self.settings))

    def serve(self, *services, port=0):
        for service in services:
            host = self.enter_context(Command(self._folder / f"host{next(self._hosts)}", **self.cli.variables))
            self.replicas.append(Replica(service, host.start("serve", service, "--port", str(port))))
        return self.replicas[-1]

    def alive(self, *services):
        return [each for each in self.replicas if each.is_alive and (not services or each.service in services)]

    def total(self, service, metric):
        return sum(replica.metric(metric) for replica in self.alive(service))

    def settle(self):
        """Until every replica has started, and each group has shared out its partitions."""

        def is_ready(replica):
            assert replica.is_alive, replica.running.stderr
            return '"started"' in replica.running.stderr

        def is_shared(service):
            shares = [replica.metric("partitions") for replica in self.alive(service)]
            is_whole = sum(shares) == self.settings["cluster"]["kafka"]["partitions"]
            return not shares or (
                is_whole and all(re.search(r"reads \d", r.running.stderr) for r in self.alive(service))
            )

        started = [replica for replica in self.replicas if replica.running.process.returncode is None]
        eventually(lambda: all(map(is_ready, started)), 240)
        eventually(lambda: all(map(is_shared, READERS)), 120)

    def drain(self):
        """Until each group in turn has committed all that its topic holds."""

        def is_drained(service, topic):
            count, group = self.settings["cluster"]["kafka"]["partitions"], f"{self.name}.{service}"
            partitions = {TopicPartition(f"{self.name}.{topic}", number): OffsetSpec.LATEST for number in range(count)}
            done, ends = admin.list_group_offsets(group)[group], admin.list_partition_offsets(partitions)
            return all(end.offset <= (done[each].offset if each in done else 0) for each, end in ends.items())

        with self.servers.admin() as admin:
            for service, topic in zip(READERS, ("frames", "faces", "visits"), strict=True):
                eventually(lambda service=service, topic=topic: is_drained(service, topic), 300)

    def assert_discreet(self):
        for replica in self.replicas:
            said = replica.running.stderr + (replica.get("/metrics").text if replica.is_alive else "")
            assert self.servers.secret not in said
            assert "Traceback" not in said, said
