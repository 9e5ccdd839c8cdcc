import itertools
import time

import numpy as np
import pytest
from msgspec.structs import replace

from eigenwatch import Site
from eigenwatch.actions.review import review_candidates
from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Embedding
from eigenwatch.pipeline.record.service import Record
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.storage.outbox import events_after
from eigenwatch.storage.visits import VisitFilter, all_visits
from tests.support.visits import CROP, record, visit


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
        visit("portrait", "ann", 9, beside=["weak", "strong"], moving=False, poster=True, start=time.time() - 3600),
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


@pytest.mark.parametrize("order", [1, -1])
def test_a_still_face_that_matches_better_keeps_the_name_and_the_other_is_nobody_s(site, order):
    still = visit("still", "ann", 10.3, beside=["moving"], moving=False, poster=True)
    record(site, *[still, visit("moving", "ann", 7.1, beside=["still"])][::order])
    assert {each.id: (each.person, each.nearest, each.stranger) for each in site.visits()} == {
        "still": ("ann", "ann", False),
        "moving": (None, None, False),
    }
    with site.resources.database.read() as connection:
        assert review_candidates(connection) == [("moving", None)]


@pytest.mark.parametrize("fate", ["dismissed", "rejected", "weakened"])
def test_the_next_best_face_gets_the_name_that_the_best_loses(site, fate):
    scores = {"best": 9, "next": 7, "last": 5}
    record(site, *(visit(id, "ann", score, beside=[*scores.keys() - {id}]) for id, score in scores.items()))
    if fate == "dismissed":
        with site.resources.context.change() as change:
            change.visits.erase(["best"])
    elif fate == "rejected":
        revise(site, "best", None, "operator")
    else:
        record(site, visit("best", "ann", 4, beside=["next", "last"], revision=2))
    assert [id for id, person in people(site).items() if person] == ["next"]


def test_a_reflection_is_never_a_stranger(site):
    record(site, visit("mirrored", image=True), visit("real"))
    assert revise(site, "mirrored", "ann", "rejudged") and revise(site, "mirrored", None, "rejudged")
    assert {each.id: each.stranger for each in site.visits()} == {"mirrored": False, "real": True}


def test_joined_pieces_are_one_visit_also_after_a_replay(adapters):
    embedding = Embedding(np.ones(4, np.float32) / 2, CROP.traits, "door")
    messages = [
        visit("early", ended=False),
        visit("late", "ann", embeddings=[embedding]),
        visit("early", "ann", revision=2, joined=["late"], embeddings=[embedding]),
    ]
    for _ in range(2):
        for message in messages:
            Record(adapters.database, adapters.buffer, keep_unknown=True).handle(message)
        assert [(each.id, each.person) for each in all_visits(adapters.database, VisitFilter())] == [("early", "ann")]
        assert [entry.id for entry in adapters.buffer.entries()] == ["early"]


def test_an_operator_s_word_on_a_piece_holds_for_the_whole(site):
    record(site, *(visit(id, ended=False) for id in ("early", "late", "first", "second")))
    revise(site, "late", "cy", "operator")
    with site.resources.context.change() as change:
        change.visits.erase(["second"])
    record(site, visit("early", "ann", revision=2, joined=["late"]), visit("first", revision=2, joined=["second"]))
    assert people(site) == {"early": "cy"}


def test_a_poster_has_one_visit_but_whoever_stands_in_its_place_has_theirs(adapters):
    def still(id, seed, **changes):
        pixels = np.random.default_rng(seed).integers(0, 255, (8, 8, 3), np.uint8).repeat(14, 0).repeat(14, 1)
        return visit(id, crop=replace(CROP, picture=Picture(pixels)), connection=id, **{"moving": False} | changes)

    visits = [still("poster", 0, poster=True), still("restart", 0), still("other", 1), still("alive", 0, moving=True)]
    for message in visits:
        Record(adapters.database, None, keep_unknown=True).handle(message)
    assert {each.id for each in all_visits(adapters.database, VisitFilter())} == {"poster", "other", "alive"}
