"""Undo puts back all that a change did, and nothing that should have gone for good."""

import time
import zipfile

import pytest
from msgspec.structs import replace

from eigenwatch import EigenwatchError, Site
from eigenwatch.actions import corrections
from eigenwatch.actions.suggestions import suggestion_for_visit
from eigenwatch.actions.versions import visit_version
from eigenwatch.common.errors import NotFoundError, StaleError
from eigenwatch.pipeline.notify.arrivals import Arrivals
from eigenwatch.storage.retention import DAY, HOUR, enforce_retention
from eigenwatch.storage.samples import stored_samples
from tests.support.visits import pass_by, recognized, record, visit


def state(site):
    """All that an operator can see, and what the site goes on to learn from."""
    with site.resources.database.read() as connection:
        samples = {(each.person, each.id, each.origin, each.created, each.crop) for each in stored_samples(connection)}
    visits = {v.id: (v.name, v.verdict, v.authority == "operator", v.has_picture, v.start) for v in site.visits()}
    return site.people(), samples, visits, {slot.id for slot in site.resources.context.buffer.slots()}


def names(site):
    return {each.id: each.name for each in site.visits()}


def ids(visits):
    return [each.id for each in visits]


def test_every_kind_of_change_is_one_entry_and_is_undone_whole(household, cast):
    site = household.site
    anns, strangers = ids(pass_by(site, cast["Ann"][:3])), ids(pass_by(site, cast["stranger"][:3]))
    steps = {
        "Named 2 visits as Bob": lambda: site.confirm(*strangers[:2], name="Bob"),
        "Moved 2 samples from Bob to Cy": lambda: site.move_samples("Bob", *strangers[:2], to="Cy"),
        "Removed a sample of Cy": lambda: site.remove_sample("Cy", strangers[0]),
        "Marked 1 visit as not Ann": lambda: site.reject(anns[1], name="Ann"),
        "Erased 2 visits as not a face": lambda: site.dismiss(anns[2], strangers[1]),
        "Renamed Ann to Anne": lambda: site.rename("Ann", "Anne"),
        "Changed the consent of Anne": lambda: site.consent("Anne", reference="form 12"),
        "Merged Anne into Bob": lambda: site.merge("Anne", "Bob"),
    }
    history = []
    for step in steps.values():
        history.append(state(site))
        step()
        assert state(site) != history[-1]
    assert [each.summary for each in reversed(site.changes())] == list(steps)
    for summary in reversed(steps):
        assert site.undo() == summary
        assert state(site) == history.pop(), summary
    with pytest.raises(EigenwatchError, match="nothing to undo"):
        site.undo()
    assert len({entry.detail for entry in site.audit(action="undo")}) == len(steps)


@pytest.mark.parametrize("name", ["Bob", "Cy"])
def test_names_that_followed_from_a_slip_go_with_it_even_outside_the_buffer(household, cast, name):
    site = household.site
    [first] = pass_by(site, cast["stranger"][:1])
    site.confirm(first.id, name=name)
    [again] = recognized(site, cast["stranger"][:1], id="again")
    record(site, again)
    assert names(site) == {first.id: name, "again": name}
    site.resources.context.buffer.remove(["again"])
    site.undo()
    assert names(site) == {first.id: None, "again": None} and [each.name for each in site.people()] == ["Ann", "Bob"]
    if name == "Cy":  # a verdict that was on its way is stored, without the name
        record(site, replace(again, id="late"))
        assert [(each.verdict, each.person) for each in site.visits()] == [("unknown", None)] * 3


def test_moving_or_removing_a_sample_takes_the_name_off_its_visits(household, cast):
    site = household.site
    [first] = pass_by(site, cast["stranger"][:1])
    site.confirm(first.id, name="Bob")
    pass_by(site, cast["stranger"][:1], id="old")
    site.resources.context.buffer.remove(["old"])
    site.move_samples("Bob", first.id, to="Cy")
    assert names(site) == {first.id: "Cy", "old": "Cy"}
    site.undo()
    assert names(site) == {first.id: "Bob", "old": "Bob"}
    site.remove_sample("Bob", first.id)
    assert names(site)[first.id] is None


def test_a_dismissed_visit_returns_by_undo_alone_and_is_no_news(household):
    site, resources = household.site, household.resources
    site.add_camera("door", "rtsp://camera.invalid/")
    arrivals = Arrivals(resources.database, resources.status_cache, lambda *_: None)
    ann = site.person("Ann").id
    seen = [visit("ended", ann), visit("open", ann, ended=False)]
    record(site, *seen)
    assert len(arrivals.step()) == 2
    record(site, visit("unannounced", ann))
    site.dismiss("ended", "open", "unannounced")
    record(site, *seen)
    assert names(site) == {}
    site.undo()
    record(site, *seen, visit("open", ann, revision=2))
    assert set(names(site)) == {"ended", "open", "unannounced"}
    assert arrivals.step() == []


def test_undo_gives_the_name_back_to_the_winner_and_follows_a_joined_visit(household):
    site, context = household.site, household.context
    ann = site.person("Ann").id
    record(site, visit("best", ann, 9, beside=["rival"]), visit("rival", ann, 5, beside=["best"]))
    corrections.dismiss(context, ["best"])
    assert names(site) == {"rival": "Ann"}
    site.undo()
    assert names(site) == {"best": "Ann", "rival": None}

    record(site, visit("piece", ann))
    corrections.reject(context, ["piece"])
    record(site, visit("whole", ann, joined=["piece"]))
    assert names(site)["whole"] is None
    site.undo()
    assert names(site)["whole"] == "Ann" and "piece" not in names(site)


def test_what_has_moved_on_is_refused_with_the_reason(household, cast):
    site = household.site
    [face] = ids(pass_by(site, cast["stranger"][:1]))
    site.confirm(face, name="Bob")
    naming = site.changes()[0].id
    for later, reason in (
        (lambda: site.confirm(face, name="Ann"), "another answer since"),
        (lambda: site.dismiss(face), "erased since"),
        (lambda: site.merge("Bob", "Ann"), "since been merged"),
    ):
        later()
        before = state(site)
        with pytest.raises(StaleError, match=reason):
            site.undo(naming)
        assert state(site) == before
        site.undo()
    site.undo(naming)
    with pytest.raises(StaleError, match="undone already"):
        site.undo(naming)

    site.rename("Bob", "Robert")
    site.rename("Ann", "Bob")
    with pytest.raises(StaleError, match="somebody else is now named Bob"):
        site.undo(site.changes()[1].id)


def test_forgetting_makes_final_whatever_may_hold_their_face_or_name(household, cast):
    site = household.site
    unnamed, named = pass_by(site, cast["stranger"][1:3])
    [bobs] = ids(pass_by(site, cast["Bob"][1:2]))
    site.dismiss(unnamed.id)
    site.confirm(named.id, name="Cyrilla")
    site.confirm(bobs, name="Bob")
    dismissal = site.changes()[-1].id
    site.forget("Cyrilla")
    assert [each.summary for each in site.changes()] == ["Named 1 visit as Bob"]
    with pytest.raises(NotFoundError, match="made it final"):
        site.undo(dismissal)
    site.undo()
    record(site, unnamed)
    assert set(names(site)) == {bobs}
    files = b"".join(file.read_bytes() for file in site.folder.glob("site.db*"))
    assert not any(trace in files for trace in (b"Cyrilla", *(v.crop.picture.jpeg[700:800] for v in (unnamed, named))))


def test_what_undo_keeps_ages_as_it_would_have(household, monkeypatch):
    site, keep, now = household.site, household.site.settings.keep, time.time()
    for id, age in (("fresh", 0), ("fading", keep.unknown_hours * HOUR - 60), ("going", keep.visit_days * DAY - 60)):
        with monkeypatch.context() as patch:
            patch.setattr("eigenwatch.actions.visit_writer.time", type("Clock", (), {"time": lambda a=age: now - a}))
            record(site, visit(id))
    site.dismiss("fresh", "fading", "going")
    enforce_retention(site.resources.database, keep, now + 120)
    site.undo()
    assert {each.id: each.has_picture for each in site.visits()} == {"fresh": True, "fading": False}
    site.dismiss("fresh")
    enforce_retention(site.resources.database, keep, time.time() + keep.unknown_hours * HOUR + 1)
    assert site.changes() == []


def test_a_site_that_keeps_no_unknown_people_keeps_none_for_undo(tmp_path, cast):
    with Site(tmp_path, keep={"unknown_people": False}) as site:
        site.enroll(cast["Ann"][0], name="Ann")
        [face] = ids(pass_by(site, cast["Ann"][:1], id="face"))
        site.dismiss(face)
        site.undo()
        assert names(site) == {face: "Ann"}
        site.reject(face)
        site.undo()
        assert names(site) == {} and [each.origin for each in site.samples("Ann")] == ["enrolled"]
        assert site.resources.context.buffer.slots() == []


def test_a_backup_holds_nothing_that_was_kept_for_undo(household, cast, tmp_path):
    site = household.site
    [junk] = pass_by(site, cast["stranger"][:1])
    site.dismiss(junk.id)
    site.backup(file := tmp_path / "site.zip")
    assert junk.crop.picture.jpeg[700:800] not in zipfile.ZipFile(file).read("site.db")
    site.restore(file, replace=True)
    assert site.changes() == [] and names(site) == {}


def test_an_answer_to_a_visit_that_has_moved_on_changes_nothing(household, cast):
    site, context = household.site, household.context
    faces = ids(pass_by(site, cast["stranger"][:2]))
    seen = {each.id: visit_version(each) for each in site.visits()}
    corrections.confirm(context, faces[:1], name="Cy", versions=seen)
    before = state(site)
    for answer in (
        lambda: corrections.dismiss(context, faces, seen),
        lambda: corrections.reject(context, faces, site.person("Cy").id, seen),
        lambda: corrections.confirm(context, faces, name="Di", versions=seen),
        lambda: corrections.confirm(context, faces[1:], name="cy", only_new=True),
    ):
        with pytest.raises(StaleError):
            answer()
    assert state(site) == before


def test_a_refused_name_is_not_suggested_for_that_face_but_still_is_for_others(household, cast):
    site = household.site
    ann = site.person("Ann").id
    near_miss = {"verdict": "unknown", "person": None, "nearest": ann, "score": 3.9, "threshold": 4.0}
    photos = {"refused": cast["stranger"][0], "again": cast["stranger"][0], "hers": cast["Ann"][1]}
    for id, photo in photos.items():
        [seen] = recognized(site, [photo], id=id)
        record(site, replace(seen, judgement=replace(seen.judgement, **near_miss)))
    corrections.reject(household.context, ["refused"], ann)
    offered = {each.id: suggestion_for_visit(household.context, each) for each in site.visits()}
    assert offered == {"refused": None, "again": None, "hers": ann}


@pytest.mark.parametrize("kind", ["embedded"], indirect=True)
def test_the_commands_move_samples_list_changes_and_undo(household, command):
    site = household.site
    command("people", "move-samples", "Bob", site.samples("Bob")[0].id, "--to", "Cy")
    assert "Moved 1 sample from Bob to Cy" in command("changes").stdout
    command("undo")
    assert [(each.name, each.photos) for each in site.people()] == [("Ann", 1), ("Bob", 1)]
