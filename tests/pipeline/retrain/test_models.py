"""The life of models: what happens around the maths that tests/learning covers."""

import dataclasses
import time

import pytest
from msgspec.structs import replace
from sqlalchemy import text

from eigenwatch import Site
from eigenwatch.actions import corrections, people, retraining
from eigenwatch.actions.schedule import is_retrain_requested, request_retrain
from eigenwatch.common.errors import InputError
from eigenwatch.settings.learning import Keep
from eigenwatch.storage.buffer import trim
from eigenwatch.storage.outbox import events_after, last_event
from tests.support.commands import eventually
from tests.support.visits import pass_by


@pytest.fixture
def busy(site, orl):
    """Ann, Bob and a dozen strangers have walked past."""
    pass_by(site, [photo for photos in list(orl.values())[:14] for photo in photos[1:6]])
    return site


def learned(site):
    return {person.name: person.learned for person in site.people()}


def names(site, *photos):
    return [face.person for face in site.identify(*photos)]


def test_a_retrain_learns_only_the_enrolled_peoples_visits(busy):
    named = {visit.id: visit.name for visit in busy.visits()}
    result = busy.retrain()
    assert (result.published, result.model) == (True, 4)
    assert {sample.person for sample in result.learned} == {"Ann", "Bob"}
    assert all(named[sample.visit] == sample.person for sample in result.learned)
    before = learned(busy)
    busy.resources.context.buffer.remove(named)
    assert not busy.retrain().published
    assert learned(busy) == before, "learned samples outlive the buffer"


def test_nothing_is_learned_from_a_motionless_face(site, cast):
    pass_by(site, cast["Ann"][1:], moving=False)
    assert site.retrain().learned == []


def test_unlabelled_photos_are_learned_from_and_not_kept(site, site_cli, cast):
    (result,) = site_cli.json("retrain", "--unlabelled", cast["Ann"][0].parent, status=None)
    assert result["published"]
    assert {(sample["person"], sample["file"].rpartition("/")[0]) for sample in result["learned"]} == {
        ("Ann", str(cast["Ann"][0].parent))
    }
    assert site.resources.context.buffer.slots() == []


def test_yesterdays_unknown_gets_a_name_as_a_revision(site, cast):
    pass_by(site, cast["stranger"][1:3])
    with site.resources.database.read() as connection:
        before = last_event(connection)
    version = site.enroll(cast["stranger"][0], name="Cy").model
    assert [(visit.name, visit.model, visit.authority) for visit in site.visits()] == [("Cy", version, "rejudged")] * 2
    with site.resources.database.read() as connection:
        assert [event.kind for event in events_after(connection, before)] == ["revision"] * 2


def test_a_running_site_retrains_by_itself_and_on_request(busy, site_cli):
    running = site_cli.start("run")
    eventually(lambda: "model 4 is in use" in running.stderr)
    assert busy.models()[0].kind == "retrain"
    request_retrain(busy.resources.context)
    eventually(lambda: not is_retrain_requested(busy.resources.context))
    assert running.stop() == 0


@pytest.mark.usefixtures("weights")
def test_a_rollback_keeps_later_people_and_is_not_undone_by_the_schedule(busy, orl, cast):
    busy.retrain()
    first = learned(busy)
    newcomer = list(orl.values())[15]
    busy.enroll(newcomer[0], name="Dee")
    busy.rollback()
    assert learned(busy) == {"Ann": 0, "Bob": 0, "Dee": 0}
    assert names(busy, newcomer[1], cast["Ann"][1]) == ["Dee", "Ann"]
    pass_by(busy, newcomer[2:4])
    assert {sample.person for sample in retraining.run_retrain(busy.resources.context, scheduled=True).learned} <= {
        "Dee"
    }
    busy.rollback(4)
    assert learned(busy) == first | {"Dee": 0}


def test_with_no_retrain_there_is_nothing_to_roll_back(site):
    with pytest.raises(InputError, match="no retrain to undo"):
        site.rollback()


def test_old_models_are_pruned_to_their_records(busy, monkeypatch):
    real = retraining.retrain
    monkeypatch.setattr(retraining, "retrain", lambda *given: dataclasses.replace(real(*given), accepted=True))
    with Site(busy.folder, weights=busy.settings.weights, keep={"models": 2}) as site:
        for _ in range(3):
            site.retrain()
        assert [model.restorable for model in site.models()] == [True, True, False, False, False, False]
        with pytest.raises(InputError, match="pruned"):
            site.rollback(4)


@pytest.mark.parametrize(
    "damage", ["models SET gallery = x'00' WHERE version = 4", "eigenspaces SET arrays = x'00' WHERE id = 4"]
)
def test_a_corrupt_model_is_refused_and_the_old_one_stays(busy, cast, damage):
    current = busy.resources.current_model()
    busy.retrain()
    with busy.resources.database.write() as connection:
        connection.execute(text(f"UPDATE {damage}"))
    current.refresh()
    assert current.published.version == 3
    assert [(face.person, face.model) for face in busy.identify(cast["Ann"][6])] == [("Ann", 3)]
    version = busy.rollback()
    current.refresh()
    assert current.published.version == version


@pytest.mark.usefixtures("weights")
def test_an_enrolment_during_a_retrain_is_not_lost(busy, orl, monkeypatch):
    real, newcomer = retraining.retrain, list(orl.values())[15]

    def interrupted(*given):
        busy.enroll(newcomer[0], name="Dee")
        return real(*given)

    monkeypatch.setattr(retraining, "retrain", interrupted)
    assert busy.retrain().published
    assert names(busy, newcomer[1]) == ["Dee"]


def test_an_operators_no_takes_effect_at_once_and_lasts(busy, cast):
    context, photo = busy.resources.context, cast["Ann"][2]
    (visit,) = pass_by(busy, [photo], revision=2)
    corrections.reject(context, [visit.id])
    for step in (lambda: None, busy.retrain, lambda: busy.rollback(3)):
        step()
        assert names(busy, photo, cast["Ann"][0]) == [None, "Ann"]
        assert [each.name for each in busy.visits() if each.id == visit.id] == [None]


def test_an_operator_can_enrol_from_a_visit_merge_and_dismiss(site, cast):
    context = site.resources.context
    first, second, third = pass_by(site, cast["stranger"][:3])
    cy = corrections.confirm(context, [first.id], name="Cy")
    assert names(site, cast["stranger"][3]) == ["Cy"]
    people.merge(context, corrections.confirm(context, [second.id], name="C."), cy)
    corrections.dismiss(context, [third.id])
    pass_by(site, cast["stranger"][2:3], revision=2)
    assert [visit.name for visit in site.visits()] == ["Cy", "Cy"]
    assert [(person.name, person.photos) for person in site.people()] == [("Ann", 1), ("Bob", 1), ("Cy", 2)]


@pytest.mark.usefixtures("weights")
def test_a_busy_camera_or_a_regular_cannot_crowd_the_buffer(site, cast):
    buffer = site.resources.context.buffer
    pass_by(site, cast["Ann"][:1])
    (template,) = buffer.entries()
    buffer.remove([template.id])
    traffic = [("quiet", "bob")] * 5 + [("busy", "cy")] * 5 + [("busy", "ann")] * 200
    for number, (camera, person) in enumerate(traffic):
        embeddings = [replace(template.embeddings[0], camera=camera)]
        buffer.put(
            [
                (
                    replace(template, id=f"{number:03}", embeddings=embeddings, person=person, stored=time.time()),
                    bytes(9000),
                )
            ]
        )
    trim(buffer, Keep(buffer_megabytes=0.2), time.time())
    slots = buffer.slots()
    assert sum(slot.size for slot in slots) <= 200_000
    assert [slot.id for slot in slots] == [f"{number:03}" for number in (*range(10), *range(200, 210))]
