"""A limit on the size of files fails writes as a full disk does, and needs no privileges."""

import os
import re
import resource
import subprocess
import sys
import time

import httpx
import pytest

from tests.support.commands import eventually
from tests.support.footage import scene, walk, write_video

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
FULL, ROOM = (4096, resource.RLIM_INFINITY), (resource.RLIM_INFINITY, resource.RLIM_INFINITY)


def test_a_command_on_a_full_disk_says_so_and_changes_nothing(enrolled, site_cli, cast):
    command = [
        sys.executable,
        "-m",
        "eigenwatch",
        "enroll",
        "--site",
        enrolled.folder,
        "--name",
        "Cy",
        cast["stranger"][0],
    ]
    result = subprocess.run(
        command,
        env=os.environ | site_cli.variables,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, FULL),
        capture_output=True,
        text=True,
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "disk" in result.stderr
    assert [person.name for person in enrolled.people()] == ["Ann", "Bob"]
    site_cli("enroll", "--name", "Cy", cast["stranger"][0])


def test_a_running_site_waits_for_room_and_loses_no_visit(enrolled, site_cli, cast, tmp_path):
    video = write_video(tmp_path / "door.mp4", scene([walk(cast["Ann"][1], 0, 2), walk(cast["Bob"][1], 8, 10)], 13))
    site_cli("cameras", "add", "door", video)
    run = site_cli.start("run", "--json")
    eventually(lambda: list(enrolled.visits()))
    health = re.search(r"dashboard is at (\S+)", run.stderr)[1] + "healthz"
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, FULL)
    eventually(lambda: "record is waiting" in run.stderr)
    assert httpx.get(health, trust_env=False).status_code == 503
    time.sleep(10)
    assert "disk" in run.stderr
    resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, ROOM)
    eventually(lambda: [(visit.name, visit.ended) for visit in enrolled.visits()] == [("Bob", True), ("Ann", True)])
    assert httpx.get(health, trust_env=False).json() == {"status": "ok"}
    assert run.stop() == 0
