"""Real servers as local processes, on loopback."""

import os
import shutil
import socket
from pathlib import Path

import pytest

from tests.support.commands import eventually

INSTALLED = Path(os.environ.get("EIGENWATCH_TEST_SERVERS", Path(__file__).parents[2] / ".servers"))


def program(name, package):
    """A program's path, or a skip that says what to install."""
    found = shutil.which(name, path=os.pathsep.join([str(INSTALLED / "conda/bin"), os.environ["PATH"], "/usr/sbin"]))
    return found or pytest.skip(f"install {package}")


def wait_for_port(port):
    def is_open():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(is_open)
