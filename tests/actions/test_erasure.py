"""Forgetting takes what is the person's, and nothing else."""

from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from eigenwatch import Site
from eigenwatch.actions import forgetting
from eigenwatch.actions.reencoding import embed_unnamed_visits
from eigenwatch.actions.retraining import run_retrain
from eigenwatch.actions.schedule import is_retrain_owed, is_retrain_requested
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.storage.embeddings import all_embeddings
from eigenwatch.storage.models import list_refusals
from tests.support.commands import eventually
from tests.support.visits import pass_by, recognized, record, visit


def stored(site):
    return {visit.id for visit in site.visits()}


def buffered(site):
    return {slot.id for slot in site.resources.context.buffer.slots()}


def ids(visits):
    return {visit.id for visit in visits}


def crowd(site, orl):
    """Enough visits for a retrain to publish."""
    return pass_by(site, [photo for photos in list(orl.values())[:10] for photo in photos[1:5]])


def test_unnamed_visits_are_found_by_their_stored_embeddings(household, cast, monkeypatch):
    site = household.site
    theirs, others = pass_by(site, cast["stranger"][1:4]), pass_by(site, cast["Bob"][1:3])
    site.resources.context.buffer.remove(ids(theirs))
    site.enroll(cast["stranger"][0], name="Cy")
    assert [visit.name for visit in site.visits() if visit.id in ids(theirs)] == [None] * 3
    monkeypatch.setattr(type(site.stack.encoder), "encode", lambda *_: pytest.fail("a picture was encoded again"))
    site.forget("Cy")
    assert stored(site) == ids(others)
    assert list(all_embeddings(site.resources.database, site.stack.encoder.fingerprint)) == []


def test_a_picture_stored_without_its_embedding_gets_one_and_is_erased_too(household, cast):
    site = household.site
    record(site, *(replace(each, embeddings=[]) for each in recognized(site, cast["stranger"][1:4])))
    embed_unnamed_visits(site.resources.context, limit=1)
    assert len(list(all_embeddings(site.resources.database, site.stack.encoder.fingerprint))) == 1
    site.enroll(cast["stranger"][0], name="Cy")
    site.forget("Cy")
    assert stored(site) == set()


def test_a_long_erasure_lets_recording_go_on(household, monkeypatch):
    site, recorded = household.site, []
    ann, bob = site.person("Ann").id, site.person("Bob").id
    record(site, *(visit(f"ann {number}", ann) for number in range(6)))

    def between_batches(_):
        recorded.append(f"bob {len(recorded)}")
        record(site, visit(recorded[-1], bob), visit(f"late {len(recorded)}", ann))

    monkeypatch.setattr(forgetting, "BATCH", 2)
    monkeypatch.setattr(forgetting, "time", type("Clock", (), {"sleep": staticmethod(between_batches)}))
    forgetting.forget(site.resources.context, ann)
    assert stored(site) == {"bob 0", "bob 1", "bob 2"}


def test_somebody_whose_only_photo_was_removed_is_still_forgotten_whole(household, command, cast):
    site = household.site
    before, others = pass_by(site, cast["Ann"][1:4]), pass_by(site, [cast["Bob"][1], cast["stranger"][1]])
    command("people", "remove-sample", "Ann", site.samples("Ann")[0].id)
    after = pass_by(site, cast["Ann"][4:6])
    assert {visit.name for visit in site.visits() if visit.id in ids(before + after)} == {None}
    command("people", "forget", "Ann", "--yes")
    assert stored(site) == buffered(site) == ids(others)


def test_the_visits_that_a_wrong_photo_had_named_survive_its_owner(household, cast, orl):
    site = household.site
    site.enroll(cast["stranger"][0], name="Cy")
    strangers = pass_by(site, cast["stranger"][1:3])
    site.remove_sample("Cy", site.samples("Cy")[0].id)
    site.enroll(list(orl.values())[5][0], name="Cy")
    site.forget("Cy")
    assert stored(site) == ids(strangers)


def test_a_visit_marked_as_somebody_else_survives_with_those_like_it(household, cast):
    site, ann = household.site, household.site.person("Ann").id
    pass_by(site, cast["Ann"][1:3])
    (wrong,) = recognized(site, cast["stranger"][1:2])
    record(site, replace(wrong, judgement=replace(wrong.judgement, verdict="named", person=ann, nearest=ann)))
    (like_it,), (twin,) = pass_by(site, cast["stranger"][2:3]), pass_by(site, cast["Ann"][7:8])
    household.admin.post("/api/visits/reject", json={"visits": [wrong.id, twin.id]}).raise_for_status()
    household.admin.delete(f"/api/people/{ann}").raise_for_status()
    assert stored(site) == buffered(site) == {wrong.id, like_it.id, twin.id}


@pytest.mark.parametrize("interface", ["python", "http"])
def test_forgetting_does_not_undo_a_rollback(household, orl, interface):
    site, context = household.site, household.context
    crowd(site, orl)
    assert site.retrain().published and site.person("Ann").learned
    site.rollback()
    if interface == "python":
        site.forget("Bob")
    else:
        household.admin.delete(f"/api/people/{site.person('Bob').id}").raise_for_status()
        assert is_retrain_owed(context)
        run_retrain(context, scheduled=not is_retrain_requested(context))  # as the retrain service does
    assert (site.person("Ann").learned, is_retrain_owed(context)) == (0, False)


def test_the_retrain_waits_for_the_erasure_to_finish(household, monkeypatch):
    owed = []
    monkeypatch.setattr(household.context.database, "scrub", lambda: owed.append(is_retrain_owed(household.context)))
    forgetting.forget(household.context, household.site.person("Bob").id)
    assert (owed, is_retrain_owed(household.context)) == ([False], True)


@pytest.mark.usefixtures("weights")
def test_an_expired_consent_is_followed_by_a_retrain(household, command, kind, orl):
    site = household.site
    crowd(site, orl)
    assert site.retrain().published
    site.consent("Bob", expires=datetime.now() + timedelta(seconds=1))
    eventually(lambda: keep_up(site.resources.context) or len(site.people()) == 1)
    afresh = site.models()[0]
    assert afresh.kind == "forget" and is_retrain_owed(site.resources.context)
    assert [entry.detail for entry in site.audit(action="forget")] == ["their consent expired"]
    command.start(*(["serve", "retrain", "--port", "0"] if kind else ["run"]))
    eventually(lambda: not is_retrain_owed(site.resources.context), 120)
    with site.resources.database.read() as connection:
        refused = [refusal.against for refusal in list_refusals(connection, 1)]
    assert site.models()[0].kind == "retrain" or refused == [afresh.version]


def test_merging_people_on_different_terms_needs_a_choice(household, command, cast):
    site = household.site
    site.enroll(cast["Ann"][1], name="Day pass")
    tomorrow = site.consent("Day pass", reference="desk", expires=datetime.now() + timedelta(days=1)).expires
    assert "--consent-of" in command("people", "merge", "Day pass", "Ann", status=1).stderr
    refused = household.admin.post(
        f"/api/people/{site.person('Day pass').id}/merge", json={"into": site.person("Ann").id}
    )
    assert refused.status_code == 409 and "Ann's does not expire" in refused.json()["detail"]
    assert "one of the two" in command("people", "merge", "Day pass", "Ann", "--consent-of", "Bob", status=1).stderr
    site.consent("Bob", reference="desk", expires=datetime.fromtimestamp(tomorrow))
    command("people", "merge", "Day pass", "Ann", "--consent-of", "Ann")
    assert (site.person("Ann").photos, site.person("Ann").expires, site.person("Ann").consent) == (2, None, None)
    site.merge("Bob", "Ann", consent_of="Bob")
    assert (site.person("Ann").expires, site.person("Ann").consent) == (pytest.approx(tomorrow), "desk")


def test_without_unknown_people_a_face_leaves_the_buffer_with_its_name(tmp_path, kind, weights_if_any, cast):
    with Site(tmp_path, weights=weights_if_any, keep={"unknown_people": False}, **kind) as site:
        for name in ("Ann", "Bob"):
            site.enroll(cast[name][0], name=name)
        weaker, stronger = sorted(recognized(site, cast["Ann"][1:3]), key=lambda each: each.judgement.score)
        record(site, replace(weaker, beside=[stronger.id]), replace(stronger, beside=[weaker.id]))
        assert stored(site) == buffered(site) == {stronger.id}
        (bobs,) = pass_by(site, cast["Bob"][1:2])
        (photo,) = {face.person for face in site.identify(cast["Ann"][3], keep=True)}
        site.reject(stronger.id)
        assert photo == "Ann" and stored(site) == {bobs.id} and len(buffered(site) - {bobs.id}) == 1
        site.remove_sample("Bob", site.samples("Bob")[0].id)
        assert not stored(site) and len(buffered(site)) == 1
