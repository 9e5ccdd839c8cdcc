"""The wall clock is set, on a site of either kind."""

import contextlib
import itertools
import threading
import time

import pytest

from eigenwatch import Camera, Site
from eigenwatch.actions import people
from eigenwatch.actions.schedule import is_retrain_requested, request_retrain
from eigenwatch.demo.cameras import serve_scenes
from eigenwatch.demo.scene import Scene
from eigenwatch.pipeline.record.upkeep import Upkeep, keep_up
from eigenwatch.storage.audit import audit_log
from eigenwatch.vision.photos import read_photo
from tests.dashboard.served import Served
from tests.pipeline.notify.outside import Receiver
from tests.support.commands import eventually
from tests.support.visits import pass_by

HOUR, DAY = 3600, 86400


class Clock:
    """Both of this process's clocks run on. `step` sets the wall clock, and `wait` lets time pass on both."""

    def __init__(self, monkeypatch):
        self._ahead = {"time": 0, "monotonic": 0}
        wall, monotonic = time.time, time.monotonic
        monkeypatch.setattr(time, "time", lambda: wall() + self._ahead["time"])
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + self._ahead["monotonic"])

    def step(self, seconds):
        self._ahead["time"] += seconds

    def wait(self, seconds):
        self.step(seconds)
        self._ahead["monotonic"] += seconds


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def served(tmp_path, cluster_if_any, cast, clock):
    """Ann, whose consent has 200 days left, has been seen."""
    with Served(tmp_path / "site", cluster=cluster_if_any) as served:
        people.set_consent(served.context, served.enrol("Ann", cast["Ann"][0]), "form", time.time() + 200 * DAY)
        pass_by(served.site, cast["Ann"][:1])
        yield served


def held(served):
    """People, visits, buffered faces, and whether the enrolment is in the audit log."""
    with served.context.database.read() as connection:
        is_logged = "enrol" in [entry.action for entry in audit_log(connection, 100)]
    return len(served.site.people()), len(list(served.site.visits())), len(served.context.buffer.slots()), is_logged


def doubted_minutes(served):
    return round(served.admin.get("/api/health").json()["clock_doubted_for"] / 60)


@pytest.mark.parametrize("restart", [False, True])
def test_nothing_is_deleted_for_its_age_until_a_clock_that_jumped_has_run_for_an_hour(served, clock, restart):
    (upkeep := Upkeep(served.context))()
    assert doubted_minutes(served) == 0
    clock.step(400 * DAY)
    served.site.retrain()
    upkeep = Upkeep(served.context) if restart else upkeep
    for minutes_left in (60, 30):
        upkeep()
        assert (held(served), doubted_minutes(served)) == ((1, 1, 1, True), minutes_left)
        clock.wait(HOUR / 2)
    upkeep()
    assert (held(served), doubted_minutes(served)) == ((0, 0, 0, False), 0)


def test_a_clock_that_is_put_right_in_time_costs_nothing(served, clock):
    upkeep = Upkeep(served.context)
    for step in (400 * DAY, -400 * DAY, 0, 0):
        clock.step(step)
        upkeep()
        clock.wait(0.9 * HOUR)
    assert (held(served), doubted_minutes(served)) == ((1, 1, 1, True), 0)


def test_a_running_site_notices_a_step_of_hours(served, clock):
    (upkeep := Upkeep(served.context))()
    clock.step(5 * HOUR)
    upkeep()
    assert doubted_minutes(served) == 60


def test_a_site_that_is_opened_once_a_week_still_deletes(served, clock):
    for buffered in (1, 0):
        clock.step(7 * DAY)
        keep_up(served.context)
        assert len(served.context.buffer.slots()) == buffered


def test_a_retrain_can_be_asked_for_after_the_clock_was_set_back(served, clock):
    served.site.retrain()
    clock.step(-HOUR)
    request_retrain(served.context)
    assert is_retrain_requested(served.context)
    served.site.retrain()
    assert not is_retrain_requested(served.context)


def test_alerts_go_on_when_the_clock_is_set_back_under_a_connected_camera(tmp_path, cluster_if_any, cast, clock):
    photos, stop = itertools.cycle(cast["Ann"][:1]), threading.Event()
    scene = Scene((200, 195, 185), lambda: read_photo(next(photos)).pixels, 0)
    with contextlib.ExitStack() as stack:
        receiver, urls = stack.enter_context(Receiver()), stack.enter_context(serve_scenes({"door": scene}))
        webhook = receiver.settings(unknown=True)
        site = stack.enter_context(Site(tmp_path / "site", cluster=cluster_if_any, webhooks=[webhook]))
        site.enroll(cast["Ann"][0], name="Ann")
        thread = threading.Thread(
            target=site.run, args=[[Camera(name="door", url=urls["door"])]], kwargs={"stop": stop}
        )
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        eventually(lambda: receiver.accepted)
        clock.step(-HOUR)

        def dated_by_the_new_clock():
            return {visit.id for visit in site.visits() if visit.start < time.time()}

        eventually(lambda: dated_by_the_new_clock() & {post["visit"] for post in receiver.accepted})
