"""The servers as containers, on fixed loopback ports so that a restart keeps their addresses."""

import contextlib
import io
import os
import re
import tarfile

import docker
from testcontainers.core.container import DockerContainer
from testcontainers.core.docker_client import DockerClient

from tests.support.commands import eventually


def has_engine():
    """EIGENWATCH_TEST_DOCKER=0 chooses local processes even where there is one."""
    if os.environ.get("EIGENWATCH_TEST_DOCKER") == "0":
        return False
    try:
        return DockerClient(timeout=2).client.ping()
    except (docker.errors.DockerException, OSError):
        return False


class Container:
    def __init__(self, image, ports, data, answers, environment=None, command=None):
        self._recipe = DockerContainer(image, command=command, env=environment)
        self._recipe.ports = {f"{inside}/tcp": ("127.0.0.1", outside) for inside, outside in ports.items()}
        self._data, self._answers, self._container = data, answers, None
        self.is_running = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._container:
            self._recipe.stop()

    def start(self):
        if self._container:
            self._container.start()
        else:
            self._container = self._recipe.start().get_wrapped_container()
        self.is_running = True
        eventually(self._answers, 180)

    def stop(self):
        self._container.stop(timeout=120)
        self.is_running = False

    def kill(self):
        self._container.kill()
        self._container.wait()
        self.is_running = False

    @contextlib.contextmanager
    def frozen(self):
        self._container.pause()
        try:
            yield
        finally:
            self._container.unpause()

    def holds(self, content, under=""):
        chunks, _ = self._container.get_archive(f"{self._data}/{under}")
        with tarfile.open(fileobj=io.BytesIO(b"".join(chunks))) as archive:
            return any(content in archive.extractfile(member).read() for member in archive if member.isfile())


def kafka(properties, answers):
    ports = map(int, re.findall(r":(\d+)", properties["advertised.listeners"]))
    inside = {"listeners": properties["listeners"].replace("127.0.0.1", "0.0.0.0"), "log.dirs": "/var/lib/kafka/data"}
    variables = {f"KAFKA_{key.upper().replace('.', '_')}": str(value) for key, value in (properties | inside).items()}
    return Container("apache/kafka:4.4.0", {port: port for port in ports}, inside["log.dirs"], answers, variables)


def redis(port, password, answers):
    command = ["redis-server", "--save", "60", "1", "--requirepass", password]
    return Container("redis:8.8", {6379: port}, "/data", answers, command=command)


def postgres(port, user, password, answers):
    variables = {"POSTGRES_USER": user, "POSTGRES_PASSWORD": password}
    return Container("postgres:17", {5432: port}, "/var/lib/postgresql/data", answers, variables)
