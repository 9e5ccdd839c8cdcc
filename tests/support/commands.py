"""Running the `eigenwatch` command as a user does."""

import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def eventually(check, seconds=60):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.1)
    return result


def free_port():
    """Below the range from which outgoing connections take theirs, so that it stays free while its server restarts."""
    while True:
        with (
            contextlib.suppress(OSError),
            socket.create_server(("127.0.0.1", 10_000 + secrets.randbelow(22_000))) as one,
        ):
            return one.getsockname()[1]


class Running:
    """A process in the background, with its output in files."""

    def __init__(self, arguments, environment=None):
        self._folder = tempfile.TemporaryDirectory()
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(
                arguments, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def records(self):
        return [json.loads(line) for line in self.stdout.split("\n")[:-1]]

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        return self.process.wait(60)

    def close(self):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()


class Command:
    def __init__(self, site, **variables):
        self.site, self.variables = site, variables
        self._started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for running in self._started:
            running.close()

    def __call__(self, *arguments, status=0, typed=""):
        result = subprocess.run(
            self._line(arguments),
            env=self._environment(),
            input=typed,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert status is None or result.returncode == status, result.stderr
        return result

    def json(self, *arguments, status=0):
        return [json.loads(line) for line in self(*arguments, "--json", status=status).stdout.splitlines()]

    def start(self, *arguments):
        self._started.append(running := Running(self._line(arguments), self._environment()))
        return running

    def _line(self, arguments):
        return [sys.executable, "-m", "eigenwatch", *map(os.fspath, arguments)]

    def _environment(self):
        return os.environ | {"EIGENWATCH_SITE": str(self.site)} | self.variables
