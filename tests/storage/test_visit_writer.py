import itertools
import time

import pytest

from eigenwatch import Site
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.storage.outbox import events_after
from tests.support.visits import record, visit


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


def people(site):
    return {each.id: each.person for each in site.visits()}


def events(site):
    with site.resources.database.read() as connection:
        return [event.kind for event in events_after(connection, 0)]


def revise(site, id, person, authority):
    with site.resources.context.change() as change:
        return change.visits.revise(id, visit(id, person).judgement, authority)


def test_a_replay_stores_and_announces_nothing_twice(site):
    early, late = visit("v", ended=False), visit("v", "ann", revision=2)
    record(site, early, late, early, late)
    assert (people(site), events(site)) == ({"v": "ann"}, ["arrival", "revision"])


def test_an_operator_beats_a_rejudging_which_beats_the_camera(site):
    record(site, visit("v", ended=False))
    assert revise(site, "v", "ann", "rejudged")
    record(site, visit("v", "bob", revision=2, ended=False))
    assert people(site) == {"v": "ann"}
    assert revise(site, "v", "cy", "operator")
    assert not revise(site, "v", "ann", "rejudged")
    record(site, visit("v", "bob", revision=3))
    assert [(each.person, each.ended) for each in site.visits()] == [("cy", True)]
    assert events(site).count("arrival") == 1


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_faces_in_one_frame_never_share_a_name(site, order):
    visits = [
        visit("weak", "ann", 5, beside=["strong", "portrait"]),
        visit("strong", "ann", 7, beside=["weak", "portrait"]),
        visit("portrait", "ann", 6, beside=["weak", "strong"], moving=False),
    ]
    record(site, *(visits[index] for index in order))
    assert not revise(site, "weak", "ann", "rejudged")
    assert people(site) == {"weak": None, "strong": "ann", "portrait": None}


def test_a_visit_left_open_by_a_crash_is_closed(site, monkeypatch):
    record(site, visit("v", ended=False))
    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    keep_up(site.resources.context)
    assert [each.ended for each in site.visits()] == [True]
