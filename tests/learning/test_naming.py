"""Naming, on synthetic vectors."""

import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from benchmarks.retrain_scale import CLEAR, ENCODER, RATE, Crowd, unit
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample
from eigenwatch.learning.model import EARLY, Model, build_model
from eigenwatch.learning.retraining import retrain


def site(people, seed=0, rate=RATE):
    crowd = Crowd(seed)
    known = [crowd.person() for _ in range(people)]
    samples = crowd.enrol(known)
    return crowd, known, samples, build_model(ENCODER, samples, rate, {})


def named_share(model, embeddings):
    return np.mean([match.named for match in model.judge_all([[embedding] for embedding in embeddings])])


def test_with_nobody_enrolled_faces_are_unknown_but_can_be_compared():
    crowd, _, _, model = site(0)
    person = crowd.person()
    embedding = crowd.embedding(person)
    assert (model.judge([embedding]).person, model.judge([embedding]).reason) == (None, "nobody is enrolled")
    assert list(model.same_person(embedding, [crowd.embedding(person), crowd.embedding(crowd.person())])) == [
        True,
        False,
    ]
    assert len(model.same_person(embedding, [])) == 0


@pytest.mark.parametrize("people", [1, 2, 30, 3000])
def test_the_false_name_rate_holds_at_any_size(people):
    crowd, known, _, model = site(people)
    matches = model.judge_all([[crowd.embedding(known[n % people])] for n in range(300)])
    assert np.mean([match.person == f"person {n % people}" for n, match in enumerate(matches)]) > 0.97
    assert named_share(model, [crowd.embedding(crowd.person()) for _ in range(6000)]) <= RATE


def test_a_looser_rate_names_more_strangers_but_no_more_than_it_says():
    crowd, _, samples, strict = site(100)
    strangers = [crowd.embedding(crowd.person()) for _ in range(4000)]
    assert (
        named_share(strict, strangers) < 0.01 < named_share(build_model(ENCODER, samples, 0.05, {}), strangers) < 0.05
    )


@pytest.mark.parametrize(("shared", "dimensions"), [(0.1, 128), (0.3, 128), (0, 64), (0, 512)])
def test_another_encoders_scores_are_learned_from_the_enrolled_photos(shared, dimensions):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(4100, dimensions)) * np.linspace(2, 0.3, dimensions)
    vectors = np.sqrt(1 - shared) * vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    embeddings = [
        Embedding(unit(vector + np.sqrt(shared / dimensions)).astype(np.float32), CLEAR) for vector in vectors
    ]
    model = build_model(ENCODER, [Sample(str(n), str(n), embeddings[n], "enrolled") for n in range(100)], RATE, {})
    assert named_share(model, embeddings[:100]) == 1
    assert named_share(model, embeddings[100:]) <= 0.005


@pytest.mark.parametrize("people", [1, 10, 100])
def test_strangers_are_not_named_after_people_enrolled_from_a_night_camera(people):
    crowd = Crowd()
    embeddings = [crowd.embedding(crowd.person(), "yard", night=True) for _ in range(people + 4000)]
    model = build_model(ENCODER, [Sample(str(n), str(n), embeddings[n], "enrolled") for n in range(people)], RATE, {})
    assert named_share(model, embeddings[people:]) <= RATE


def test_three_people_who_all_look_alike_show_that_strangers_will_too():
    crowd = Crowd()
    glare = crowd.person()
    embeddings = [Embedding(unit(crowd.person() + 0.9 * glare), CLEAR, "glass door") for _ in range(3000)]
    model = build_model(ENCODER, [Sample(str(n), str(n), embeddings[n], "enrolled") for n in range(3)], RATE, {})
    assert named_share(model, embeddings[:3]) == 1
    assert named_share(model, embeddings[3:]) <= RATE


def test_people_enrolled_into_an_older_eigenspace_are_calibrated():
    crowd, known, samples, model = site(40)
    traffic = [crowd.visit(known[n % 40] if n % 2 else crowd.person(), night=n % 3 == 0) for n in range(900)]
    eigenspace = retrain(model, samples, traffic, RATE).model.eigenspace
    assert eigenspace
    late = [crowd.person() for _ in range(300)]
    at_night = [
        Sample(f"n{n}", f"n{n}", crowd.embedding(crowd.person(), "door", night=True), "enrolled") for n in range(50)
    ]
    model = build_model(ENCODER, crowd.enrol(late) + at_night, RATE, eigenspace)
    assert named_share(model, [crowd.embedding(person, "door") for person in late]) > 0.97
    for camera in ("door", "a new camera"):
        strangers = [crowd.embedding(crowd.person(), camera, night=n % 2 == 0) for n in range(5000)]
        assert named_share(model, strangers) <= RATE


@settings(max_examples=25)
@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_stored_model_judges_a_batch_as_the_original_judges_each(seed, people):
    crowd, known, _, model = site(people, seed)
    file = io.BytesIO()
    np.savez(file, **model.gallery)
    stored = Model(ENCODER, {}, dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False)))
    visits = [crowd.visit(person).embeddings[: 1 + n % 3] for n, person in enumerate([*known, crowd.person()])]
    for embeddings, match in zip(visits, stored.judge_all(visits), strict=True):
        alone = model.judge(embeddings)
        assert (match.person, match.score) == (alone.person, pytest.approx(alone.score, abs=1e-3))
    assert stored.judge_all([]) == []


def test_a_visit_goes_by_its_strong_embeddings_whichever_comes_first():
    crowd, [ann], _, model = site(1)
    smudges = [replace(crowd.embedding(crowd.person()), strength=0.6) for _ in range(4)]
    clear = crowd.embedding(ann)
    assert model.judge([*smudges, clear]).score == pytest.approx(model.judge([clear, *smudges]).score, abs=1e-3)
    assert model.judge([*smudges, clear]).named
    assert not model.judge([replace(each, strength=1) for each in (*smudges, clear)]).named


def test_only_an_early_verdict_needs_a_margin():
    crowd, [ann], _, model = site(1)
    filmed = crowd.embedding(ann, "door")
    photo, final, early = model.judge([crowd.embedding(ann)]), model.judge([filmed]), model.judge([filmed], early=True)
    assert photo.threshold == final.threshold == pytest.approx(early.threshold - EARLY)
    assert final.score == early.score


def test_the_same_photos_give_the_same_scores_whatever_the_ids():
    crowd, known, samples, model = site(40)
    ids = np.random.default_rng(0).permutation(40)
    renamed = [Sample(f"s{id}", f"p{id}", samples[id].embedding, "enrolled") for id in ids]
    other = build_model(ENCODER, [Sample(s.id, s.person[::-1], s.embedding, s.origin) for s in renamed], RATE, {})
    visits = [crowd.visit(person).embeddings for person in known]
    assert [m.score for m in other.judge_all(visits)] == pytest.approx([m.score for m in model.judge_all(visits)], 1e-5)


def test_one_face_under_two_names_gets_neither():
    crowd, [ann], [sample], _ = site(1)
    match = build_model(ENCODER, [sample, Sample("again", "twin", sample.embedding, "enrolled")], RATE, {}).judge(
        [crowd.embedding(ann)]
    )
    assert match.person is None
    assert "two different people" in match.reason


def test_not_this_person_takes_the_name_from_a_look_alike_only():
    crowd, [ann], samples, _ = site(1)
    sister = unit(ann + 1.1 * crowd.person())
    samples += [Sample(f"learned {n}", "person 0", crowd.embedding(sister), "learned") for n in range(3)]
    sisters, anns = ([crowd.embedding(person) for _ in range(200)] for person in (sister, ann))
    assert named_share(build_model(ENCODER, samples, RATE, {}), sisters) > 0.8
    wrong = crowd.embedding(sister)
    model = build_model(ENCODER, [*samples, Sample("visit", "person 0", wrong, "rejected")], RATE, {})
    assert named_share(model, sisters) < 0.03
    assert named_share(model, anns) > 0.95
    assert "not this person" in model.judge([wrong]).reason


def test_a_yes_to_an_unusual_look_counts_at_once_among_many_usual_ones():
    crowd = Crowd()
    ann = crowd.person()
    masked = unit(ann + 4 * crowd.person())
    samples = [Sample(str(n), "Ann", crowd.embedding(ann), "enrolled") for n in range(20)]
    later = [crowd.embedding(masked) for _ in range(100)]
    assert named_share(build_model(ENCODER, samples, RATE, {}), later) < 0.1
    samples.append(Sample("visit", "Ann", crowd.embedding(masked), "confirmed"))
    assert named_share(build_model(ENCODER, samples, RATE, {}), later) > 0.95


def test_wrongly_learned_samples_neither_give_a_name_nor_take_it():
    crowd, [ann], samples, _ = site(1)
    stranger = crowd.person()
    stranger = unit(stranger - (stranger @ samples[0].embedding.vector) * samples[0].embedding.vector)
    samples += [Sample(f"learned {n}", "person 0", crowd.embedding(stranger), "learned") for n in range(12)]
    model = build_model(ENCODER, samples, RATE, {})
    assert named_share(model, [crowd.embedding(stranger) for _ in range(200)]) < 0.01
    assert named_share(model, [crowd.embedding(ann) for _ in range(200)]) > 0.97


def test_nobody_is_named_on_learned_or_rejected_samples_alone():
    crowd = Crowd()
    embedding = crowd.embedding(crowd.person())
    samples = [Sample("a", "gone", embedding, "learned"), Sample("b", "gone", embedding, "rejected")]
    assert build_model(ENCODER, samples, RATE, {}).judge([embedding]).nearest is None


def test_naming_loads_no_heavy_library():
    code = "import sys, eigenwatch.learning.retraining; print({'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
