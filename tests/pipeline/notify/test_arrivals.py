"""What counts as somebody arriving. The clock is the test's, so that nothing waits."""

import time

import pytest
from msgspec.structs import replace

from eigenwatch.actions.people import merge
from eigenwatch.messages import RECORDED
from eigenwatch.pipeline.notify.arrivals import HOLD, LATE, Arrivals, begin_reading
from tests.support.visits import record, visit


class Door:
    def __init__(self, home, monkeypatch):
        self.home, self.now = home, time.time()
        monkeypatch.setattr(time, "time", lambda: self.now)
        self.restart()

    def restart(self):
        with self.home.database.write() as connection:
            begin_reading(connection)
        self._arrivals = Arrivals(self.home.database, self.home.site.resources.status_cache, lambda *_: None)
        self._arrivals.resume()

    def after(self, seconds, *visits):
        self.now += seconds
        record(self.home.site, *visits)
        return [(arrival.visit, arrival.person) for arrival in self._arrivals.step()]

    def revise(self, id, person, authority):
        with self.home.context.change() as change:
            assert change.visits.revise(id, visit(id, person).judgement, authority)


@pytest.fixture
def door(home, monkeypatch):
    return Door(home, monkeypatch)


def unusable(id, **changes):
    message = visit(id, **changes)
    return replace(message, judgement=replace(message.judgement, verdict="unusable"))


def test_a_named_visit_arrives_at_once_and_only_once(door, home):
    assert door.after(0, visit("a", home.alice, ended=False)) == [("a", home.alice)]
    for revision in range(2, 6):
        door.restart()
        assert door.after(30, visit("a", home.alice, revision=revision, ended=revision == 5)) == []


def test_somebody_named_a_moment_later_is_never_unknown(door, home):
    assert door.after(0, unusable("a", ended=False)) == []
    assert door.after(20, visit("a", revision=2, ended=False)) == []
    assert door.after(HOLD - 1) == []
    assert door.after(0.5, visit("a", home.alice, revision=3, ended=False)) == [("a", home.alice)]
    assert door.after(HOLD) == []


def test_a_stranger_who_lingers_arrives_after_the_hold_even_across_a_restart(door, home):
    assert door.after(0, visit("s", ended=False), visit("a", home.alice)) == [("a", home.alice)]
    door.restart()
    assert door.after(HOLD - 1, visit("s", revision=2, ended=False)) == []
    assert door.after(1) == [("s", None)]
    assert door.after(HOLD, visit("s", revision=3)) == []


def test_a_stranger_who_has_left_arrives_at_once_and_an_unusable_face_never(door):
    assert door.after(0, visit("s"), unusable("u")) == [("s", None)]


def test_a_name_that_comes_after_the_alert_is_still_announced(door, home):
    door.after(0, visit("a", ended=False))
    assert door.after(HOLD) == [("a", None)]
    assert door.after(1, visit("a", home.alice, revision=2)) == [("a", home.alice)]


@pytest.mark.parametrize("authority", ["rejudged", "operator"])
@pytest.mark.parametrize("ended", [True, False])
def test_a_correction_is_no_arrival(door, home, authority, ended):
    door.after(0, visit("s", ended=ended), visit("a", home.alice, ended=ended), unusable("u", ended=ended))
    door.after(HOLD)
    for id, person in (("s", home.bob), ("a", None), ("u", home.alice)):
        door.revise(id, person, authority)
    door.restart()
    assert door.after(1, visit("s", revision=2), visit("a", home.alice, revision=2)) == []
    assert door.after(HOLD) == []


def test_a_correction_that_takes_a_neighbours_name_is_no_arrival(door, home):
    door.after(0, visit("a", home.alice, beside=["s"]), visit("s", beside=["a"]))
    door.revise("s", home.alice, "operator")
    assert {each.id: each.person for each in home.site.visits()} == {"a": None, "s": home.alice}
    assert door.after(HOLD) == []


def test_a_rejudging_during_the_hold_does_not_swallow_the_arrival(door, home):
    door.after(0, visit("a", ended=False))
    door.revise("a", home.alice, "rejudged")
    assert door.after(1) == [("a", home.alice)]


def test_a_merge_does_not_announce_an_open_visit_again(door, home):
    door.after(0, visit("a", home.alice, ended=False))
    merge(home.context, home.alice, home.bob)
    assert door.after(1, visit("a", home.alice, revision=2)) == []


def test_recordings_are_no_arrivals(door, home):
    old = visit("old", home.alice, start=door.now - 600, end=door.now - 590)
    ahead = visit("ahead", home.alice, start=door.now + 3600, end=door.now + 3605)
    fresh = visit("fresh", home.alice, connection=f"{RECORDED}file")
    assert door.after(0, old, ahead, fresh, visit("file", home.alice, camera="holiday")) == []


def test_history_from_before_notify_was_configured_is_no_arrival(home, monkeypatch):
    record(home.site, visit("before", home.alice))
    assert Door(home, monkeypatch).after(0, visit("a", home.bob)) == [("a", home.bob)]


def test_a_restart_catches_up_with_the_last_hour_only(door, home):
    record(home.site, visit("early", home.alice))
    door.now += LATE
    record(home.site, visit("late", home.bob))
    door.restart()
    assert door.after(60) == [("late", home.bob)]


def test_a_visit_that_was_left_open_by_a_crash_does_not_arrive_when_closed(door, home):
    record(home.site, visit("s", ended=False))
    door.now += 2 * LATE
    with home.context.change() as change:
        change.visits.close_abandoned(door.now)
    assert door.after(0) == []


def test_a_face_that_cannot_be_told_is_announced_only_once_it_is_a_stranger_s(door):
    assert door.after(0, visit("gone", stranger=False), visit("near", stranger=False, ended=False)) == []
    assert door.after(HOLD + 1) == []
    assert door.after(0, visit("near", revision=2)) == [("near", None)]


def test_a_piece_that_was_announced_is_not_announced_again_as_the_visit_that_it_joins(door, home):
    pieces = visit("early", stranger=False, ended=False), visit("late", home.alice, ended=False)
    assert door.after(0, *pieces) == [("late", home.alice)]
    assert door.after(1, visit("early", home.alice, revision=2, joined=["late"])) == []
