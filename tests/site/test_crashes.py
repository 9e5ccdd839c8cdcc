"""kill -9 at random moments. What a command has reported must survive, and the site must stay whole."""

import contextlib
import random
import signal
import sqlite3
import subprocess
import time
from collections import Counter

import pytest

from eigenwatch import Site
from eigenwatch.actions.current_model import require_model
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.storage.models import current_version
from eigenwatch.storage.tombstones import unfinished
from tests.support.footage import scene, walk, write_video
from tests.support.visits import pass_by

KINDS = ("enroll", "run", "retrain", "forget")


class Trial:
    def __init__(self, cli, weights, orl, video, ann):
        self.cli, self.weights, self.video, self.ann = cli, weights, video, ann
        self.subjects = list(orl.values())
        self.people, self.visits, self.version, self.count = {"Ann", "Bob"}, set(), 0, 0

    def arguments(self, kind):
        self.count += 1
        self.name = f"Guest {self.count}."
        photo = self.subjects[20 + self.count % 8][0]
        if kind == "forget":
            with Site(self.cli.site, weights=self.weights) as site:
                site.enroll(photo, name=self.name)
        return {
            "enroll": ("enroll", "--name", self.name, photo),
            "run": ("run", self.video),
            "retrain": ("retrain",),
            "forget": ("people", "forget", self.name, "--yes"),
        }[kind]

    def attempt(self, kind, kill_after=None):
        """Returns whether it was killed, and the seconds it ran."""
        arguments = self.arguments(kind)
        with Site(self.cli.site) as site:
            buffered = {slot.id for slot in site.resources.context.buffer.slots()}
        began, running = time.monotonic(), self.cli.start(*arguments, "--json")
        with contextlib.suppress(subprocess.TimeoutExpired):
            running.process.wait(kill_after)
        status, seconds = running.stop(signal.SIGKILL), time.monotonic() - began
        assert status in (0, -signal.SIGKILL), running.stderr
        self.check(kind, running.records, buffered)
        return status != 0, seconds

    def check(self, kind, records, buffered):
        with contextlib.closing(sqlite3.connect(self.cli.site / "site.db")) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        self.visits |= {record["id"] for record in records if kind == "run" and record["person"] in self.people}
        self.version = max([self.version, *(record.get("model") or 0 for record in records)])
        with Site(self.cli.site, weights=self.weights) as site:
            keep_up(site.resources.context)
            with site.resources.database.read() as connection:
                assert require_model(connection, 0.003).version == current_version(connection) >= self.version
                assert unfinished(connection) == []
            people = {person.name: person.photos for person in site.people()}
            assert self.people <= people.keys() and all(people.values())
            assert self.visits <= {visit.id for visit in site.visits()}
            assert kind == "forget" or buffered <= {slot.id for slot in site.resources.context.buffer.slots()}
            if records and kind in ("enroll", "forget"):
                assert (self.name in people) == (kind == "enroll")
            if kind == "forget" and self.name not in people:
                assert not any(self.name.encode() in file.read_bytes() for file in site.folder.glob("site.db*"))
            assert [face.person for face in site.identify(self.ann)] == ["Ann"]
            if self.name in people:
                site.forget(self.name)


@pytest.mark.parametrize("kills", [4, pytest.param(100, marks=pytest.mark.long)])
def test_a_site_survives_being_killed(enrolled, site_cli, orl, cast, tmp_path, kills):
    pass_by(enrolled, [photo for photos in list(orl.values())[:14] for photo in photos[1:6]])
    enrolled.close()
    video = write_video(
        tmp_path / "door.mp4", scene([walk(cast["Ann"][1], 0, 1.5, 150), walk(cast["Bob"][1], 0.5, 2, 480)], 2)
    )
    trial, chance, killed = (
        Trial(site_cli, enrolled.settings.weights, orl, video, cast["Ann"][1]),
        random.Random(0),
        Counter(),
    )
    idle = time.monotonic()
    site_cli("--version")
    idle = time.monotonic() - idle
    usual = {kind: trial.attempt(kind)[1] for kind in KINDS}
    for _ in range(3 * kills):
        if killed.total() < kills:
            kind = min(KINDS, key=killed.__getitem__)
            # Most of a short command is Python starting, so the moments lean towards its end.
            killed[kind] += trial.attempt(kind, chance.triangular(idle, usual[kind], 0.9 * usual[kind]))[0]
    assert killed.total() >= 0.75 * kills
