"""The servers as local processes."""

import contextlib
import hashlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psutil
from filelock import FileLock

from tests.support.commands import eventually
from tests.support.servers import INSTALLED, program

POM = Path(__file__).with_name("pom.xml")
CLUSTER_ID = "RWlnZW53YXRjaFRlc3RzIQ"


class Process:
    def __init__(self, folder, command, answers, stop_signal=signal.SIGTERM, user=None):
        self._folder, self._command, self._answers = folder, command, answers
        self._stop_signal, self._user, self._process = stop_signal, user, None

    @property
    def is_running(self):
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self):
        return self._process.pid

    def start(self):
        with (log := self._folder / "log").open("ab") as file:
            output = {"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file}
            # In its own session, so that Ctrl-C reaches only whoever will stop it in order.
            self._process = subprocess.Popen(
                self._command, cwd=self._folder, user=self._user, start_new_session=True, **output
            )
        eventually(lambda: not self.is_running or self._answers(), 180)
        assert self.is_running, log.read_text()[-3000:]

    def stop(self):
        self._process.send_signal(self._stop_signal)
        self._process.wait(120)

    def kill(self):
        if self.is_running:
            family = self._signal(signal.SIGKILL)
            self._process.wait()
            psutil.wait_procs(family[1:], 2)

    @contextlib.contextmanager
    def frozen(self):
        self._signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal(signal.SIGCONT)

    def holds(self, content, under=""):
        """Whether any of its data files has these bytes."""

        def has_it(file):
            with contextlib.suppress(FileNotFoundError):
                return file.suffix not in (".index", ".timeindex") and content in file.read_bytes()

        return any(
            has_it(Path(top, name)) for top, _, names in os.walk(self._folder / "data" / under) for name in names
        )

    def _signal(self, number):
        family = [parent := psutil.Process(self._process.pid), *parent.children(recursive=True)]
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.send_signal(number)
        return family


@contextlib.contextmanager
def _folder():
    with tempfile.TemporaryDirectory(prefix="eigenwatch-server-") as name:
        yield Path(name)


def _run(command, **options):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def kafka_jars():
    """Resolved by Maven once, and kept."""
    jars = INSTALLED / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
    INSTALLED.mkdir(exist_ok=True)
    with FileLock(jars.with_suffix(".lock")):  # on a bare machine every test worker asks at once
        if not jars.is_dir():
            maven = program("mvn", "a Docker engine, or maven")
            with tempfile.TemporaryDirectory(dir=INSTALLED) as draft:
                shutil.copy(POM, draft)
                goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=libs"]
                _run([maven, "--batch-mode", "--quiet", *goal], cwd=draft)
                Path(draft, "libs").rename(jars)
    return jars


@contextlib.contextmanager
def kafka(properties, answers):
    java = [program("java", "a Docker engine, or Java 17 (default-jre-headless)"), "-cp", f"{kafka_jars()}/*"]
    java += ["-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dlog4j2.level=WARN"]
    with _folder() as folder:
        lines = [f"{key}={value}\n" for key, value in (properties | {"log.dirs": folder / "data"}).items()]
        (settings := folder / "server.properties").write_text("".join(lines))
        _run([*java, "kafka.tools.StorageTool", "format", "-t", CLUSTER_ID, "-c", settings], cwd=folder)
        server = Process(folder, [*java, "kafka.Kafka", settings], answers)
        try:
            yield server
        finally:
            server.kill()


@contextlib.contextmanager
def redis(port, password, answers):
    command = [program("redis-server", "a Docker engine, or redis-server"), "--bind", "127.0.0.1", "--port", str(port)]
    with _folder() as folder:
        (folder / "data").mkdir()
        server = Process(folder, [*command, "--dir", "data", "--save", "60", "1", "--requirepass", password], answers)
        try:
            yield server
        finally:
            server.kill()


@contextlib.contextmanager
def postgres(port, user, password, answers):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))  # which is not on the path
    initdb = debian[-1] if debian else Path(program("initdb", "a Docker engine, or postgresql")).resolve()
    owner = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with _folder() as folder:
        (folder / "password").write_text(password)
        for path in (folder, folder / "password") if owner else ():
            shutil.chown(path, owner)
        options = ["--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--no-locale", "--no-sync"]
        _run([initdb, "-D", "data", "-U", user, *options], cwd=folder, user=owner)
        command = [initdb.with_name("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        server = Process(folder, command, answers, signal.SIGINT, owner)
        try:
            yield server
        finally:
            if server.is_running:
                server.stop()  # a kill would leave its shared memory behind
