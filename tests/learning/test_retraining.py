"""The guards and the gate, on synthetic vectors."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.retrain_scale import CLEAR, ENCODER, RATE, Crowd, unit
from eigenwatch.common.types import Embedding
from eigenwatch.learning import retraining
from eigenwatch.learning.evidence import Sample, UnlabelledVisit
from eigenwatch.learning.model import build_model
from eigenwatch.learning.pseudo_labels import CAP
from eigenwatch.learning.retraining import retrain


@pytest.fixture
def crowd():
    return Crowd()


def trained(samples, buffered, encoder=ENCODER):
    return retrain(build_model(encoder, samples, RATE, {}), samples, buffered, RATE)


def ids(items):
    return {item.id for item in items}


@settings(max_examples=40)
@given(st.data(), st.sampled_from([ENCODER, "gradient:synthetic"]))
def test_any_small_site_gives_a_sound_and_repeatable_candidate(data, encoder):
    crowd = Crowd(data.draw(st.integers(0, 99)))
    known = [crowd.person() for _ in range(4)]
    samples = crowd.enrol(known[: data.draw(st.integers(0, 3))])
    buffered = []
    visits = st.tuples(st.integers(0, 3), st.booleans(), st.sampled_from([None, "confirmed", "rejected", "learned"]))
    for person, night, origin in data.draw(st.lists(visits, max_size=12)):
        visit = crowd.visit(known[person], night=night)
        if origin:
            samples.append(Sample(visit.id, f"person {data.draw(st.integers(0, 3))}", visit.embeddings[0], origin))
        if data.draw(st.booleans()):
            buffered.append(replace(visit, moving=data.draw(st.booleans()), beside=["visit 1"]))
    first, second = trained(samples, buffered, encoder), trained(samples, buffered, encoder)
    assert (first.record, first.reason, ids(first.learned)) == (second.record, second.reason, ids(second.learned))
    assert "person 0" not in json.dumps(first.record, allow_nan=False) + first.reason
    assert 0 <= first.record["named_after"] <= 1
    assert len(ids(first.learned)) == len(first.learned)
    assert ids(first.learned) <= ids(buffered) | ids(sample for sample in samples if sample.origin == "learned")
    assert not ids(first.learned) & ids(sample for sample in samples if sample.origin == "confirmed")


def test_a_few_dozen_visits_halve_the_missed_names(crowd):
    known = [crowd.person() for _ in range(10)]
    samples = crowd.enrol(known)
    candidate = trained(samples, [crowd.visit(known[n % 10] if n % 3 else crowd.person()) for n in range(50)])
    hard = [[crowd.embedding(person, "door", noise=1.5)] for person in known * 50]
    models = build_model(ENCODER, samples, RATE, {}), candidate.model
    before, after = (sum(not match.named for match in model.judge_all(hard)) for model in models)
    assert candidate.accepted
    assert after < before / 2


def test_clear_faces_are_capped_and_leave_room_for_the_night(crowd):
    ann = crowd.person()
    candidate = trained(crowd.enrol([ann]), [crowd.visit(ann, night=n % 2 == 0) for n in range(400)])
    assert Counter(sample.embedding.traits.grey for sample in candidate.learned) == {False: CAP, True: CAP}


def test_one_picture_seen_many_times_is_learned_once(crowd):
    ann = crowd.person()
    visit = crowd.visit(ann)
    assert len(trained(crowd.enrol([ann]), [replace(visit, id=str(n)) for n in range(30)]).learned) == 1


def test_nothing_is_learned_from_a_motionless_face(crowd):
    ann = crowd.person()
    poster, walking = replace(crowd.visit(ann), moving=False), crowd.visit(ann)
    assert ids(trained(crowd.enrol([ann]), [poster, walking]).learned) == {walking.id}


def test_two_faces_in_one_frame_are_not_learned_as_one_person(crowd):
    ann = crowd.person()
    first, second, third = (crowd.visit(ann) for _ in range(3))
    stranger = replace(crowd.visit(crowd.person()), beside=[third.id])
    buffered = [replace(first, beside=[second.id]), second, third, stranger]
    assert ids(trained(crowd.enrol([ann]), buffered).learned) == {third.id}


def test_the_operators_rulings_are_not_learned_over(crowd):
    ann = crowd.person()
    yes, no, other = crowd.visit(ann), crowd.visit(unit(ann + crowd.person())), crowd.visit(ann)
    rulings = [
        Sample(yes.id, "person 0", yes.embeddings[0], "confirmed"),
        Sample(no.id, "person 0", no.embeddings[0], "rejected"),
    ]
    assert ids(trained(crowd.enrol([ann]) + rulings, [yes, no, other]).learned) == {other.id}


def test_learned_samples_outlive_the_buffer_unless_they_are_wrong(crowd):
    ann = crowd.person()
    earlier = [
        Sample("right", "person 0", crowd.embedding(ann, "door"), "learned"),
        Sample("wrong", "person 0", crowd.embedding(crowd.person(), "door"), "learned"),
    ]
    candidate = trained(crowd.enrol([ann]) + earlier, [crowd.visit(crowd.person())])
    assert (candidate.accepted, ids(candidate.learned), candidate.record["dropped"]) == (True, {"right"}, 1)


def test_a_look_alike_who_comes_every_day_is_not_learned_on_a_lucky_visit(crowd):
    samples = crowd.enrol([ann := crowd.person()])
    photo, other = samples[0].embedding.vector, crowd.person()
    neighbour = 0.36 * photo + 0.933 * unit(other - (other @ photo) * photo)
    visits = [UnlabelledVisit(str(n), [crowd.embedding(neighbour)]) for n in range(1500)]
    assert any(
        match.named for match in build_model(ENCODER, samples, RATE, {}).judge_all([v.embeddings for v in visits])
    )
    learned = trained(samples, visits + [crowd.visit(ann) for _ in range(5)]).learned
    assert learned
    assert not ids(learned) & ids(visits)


def test_a_regular_who_was_learned_by_mistake_is_unlearned_though_names_fall(crowd):
    samples = crowd.enrol([ann := crowd.person()])
    photo, other = samples[0].embedding.vector, crowd.person()
    neighbour = 0.3 * photo + 0.954 * unit(other - (other @ photo) * photo)
    visits = [crowd.visit(neighbour) for _ in range(60)]
    samples += [Sample(visit.id, "person 0", visit.embeddings[0], "learned") for visit in visits[:5]]
    candidate = trained(samples, visits + [crowd.visit(ann) for _ in range(5)])
    assert candidate.accepted
    assert candidate.record["named_before"] > 0.5
    assert candidate.record["named_after"] < 0.1


def test_a_slow_drift_does_not_walk_a_template_to_a_stranger(crowd):
    samples = crowd.enrol([ann := crowd.person()])
    stranger, model, learned = crowd.person(), build_model(ENCODER, samples, RATE, {}), []
    for share in np.linspace(0, 1, 20):
        between = unit((1 - share) * ann + share * stranger)
        candidate = retrain(model, samples + learned, [crowd.visit(between) for _ in range(15)], RATE)
        if candidate.accepted:
            model, learned = candidate.model, candidate.learned
    assert not any(model.judge(crowd.visit(stranger).embeddings).named for _ in range(50))
    assert all(model.judge(crowd.visit(ann).embeddings).named for _ in range(50))


@pytest.mark.parametrize("regulars", [1, 3])
def test_a_few_regulars_are_not_taken_for_a_crowd(crowd, regulars):
    known = [crowd.person() for _ in range(regulars)]
    traffic = [crowd.visit(known[n % regulars], night=True) for n in range(900)]
    candidate = trained(crowd.enrol([crowd.person()]), traffic)
    assert not candidate.learned
    assert max(candidate.record["people_per_domain"], default=0) < 15


def test_the_gate_refuses_when_only_strangers_passed(crowd):
    candidate = trained(
        crowd.enrol([crowd.person() for _ in range(20)]), [crowd.visit(crowd.person()) for _ in range(500)]
    )
    assert not candidate.accepted
    assert not candidate.learned


def test_the_gate_refuses_a_candidate_that_loses_names(crowd, monkeypatch):
    known = [crowd.person() for _ in range(5)]
    samples = crowd.enrol(known)
    good = trained(samples, [crowd.visit(person) for person in known * 10])
    learn = retraining.learn
    monkeypatch.setattr(retraining, "learn", lambda *inputs: replace(learn(*inputs), samples=[]))
    hard = [UnlabelledVisit(str(n), [crowd.embedding(known[n % 5], noise=1.5)]) for n in range(100)]
    candidate = retrain(good.model, samples + good.learned, hard, RATE)
    assert not candidate.accepted
    assert "worse" in candidate.reason


def test_the_gate_refuses_a_candidate_that_gives_two_faces_in_a_frame_one_name(crowd, monkeypatch):
    samples = crowd.enrol([ann := crowd.person()])
    photo, other = samples[0].embedding.vector, crowd.person()
    sister = 0.35 * photo + 0.937 * unit(other - (other @ photo) * photo)
    anns = [crowd.visit(ann) for _ in range(20)]
    sisters = [replace(crowd.visit(sister), beside=[visit.id]) for visit in anns]
    poison = [Sample(visit.id, "person 0", visit.embeddings[0], "learned") for visit in sisters]
    learn = retraining.learn
    monkeypatch.setattr(retraining, "learn", lambda *inputs: replace(learn(*inputs), samples=poison))
    candidate = trained(samples, anns + sisters)
    assert not candidate.accepted
    assert "known to be wrong" in candidate.reason


def test_a_camera_on_which_everybody_looks_alike_is_corrected(crowd):
    glare = crowd.person()

    def embedding():
        return Embedding(unit(crowd.person() + 0.67 * glare), CLEAR, "glass door")

    samples = [Sample(str(n), str(n), embedding(), "enrolled") for n in range(2)]
    candidate = trained(samples, [UnlabelledVisit(f"visit {n}", [embedding()]) for n in range(500)])
    strangers = [[embedding()] for _ in range(3000)]
    assert candidate.accepted
    assert "too ready" in candidate.reason
    assert np.mean([match.named for match in candidate.model.judge_all(strangers)]) <= RATE


def test_a_quiet_spell_keeps_what_was_known_of_the_cameras(crowd):
    known = [crowd.person() for _ in range(20)]
    samples = crowd.enrol(known)
    busy = trained(samples, [crowd.visit(known[n % 20] if n % 3 else crowd.person(), night=True) for n in range(600)])
    quiet = retrain(busy.model, samples + busy.learned, [crowd.visit(known[0])], RATE)
    assert (busy.record["eigenspace"], quiet.record["eigenspace"]) == ("refitted", "kept")
    assert quiet.model.eigenspace is busy.model.eigenspace


@pytest.mark.parametrize("shortfall", [0.6, 0.9, 1.2, 2])
@pytest.mark.parametrize("people", [1, 30])
def test_a_look_alike_whom_the_photos_seldom_name_is_not_learned(people, shortfall):
    """Their visits score so many standard deviations under the threshold, on average."""
    for seed in range(5):
        crowd = Crowd(seed)
        samples = crowd.enrol([crowd.person() for _ in range(people)])
        model, photo, other = build_model(ENCODER, samples, RATE, {}), samples[0].embedding.vector, crowd.person()
        for share in np.linspace(0.8, 0, 40):
            lookalike = share * photo + np.sqrt(1 - share**2) * unit(other - (other @ photo) * photo)
            unseen = [[crowd.embedding(lookalike)] for _ in range(100)]
            if np.mean([match.threshold - match.score for match in model.judge_all(unseen)]) >= shortfall:
                break
        candidate = trained(samples, [UnlabelledVisit(str(n), [crowd.embedding(lookalike)]) for n in range(12)])
        assert not candidate.learned
        assert not candidate.accepted


def test_retrains_that_gain_nothing_are_not_published(crowd):
    known = [crowd.person() for _ in range(10)]
    samples, learned, published = crowd.enrol(known), [], []
    model = build_model(ENCODER, samples, RATE, {})
    for _ in range(14):
        candidate = retrain(model, samples + learned, [crowd.visit(person) for person in known * 8], RATE)
        if candidate.accepted:
            model, learned = candidate.model, candidate.learned
        published.append(candidate.accepted)
    assert published == [True] + [False] * 13
    assert "nothing new" in candidate.reason
