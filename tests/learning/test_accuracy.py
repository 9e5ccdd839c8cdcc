"""Naming and learning on real faces. The limits allow for a smaller sample than benchmarks/naming.py takes."""

from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from benchmarks.naming import CASES, RATE, Case, Split, central_embedding, encode, run
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample, UnlabelledVisit
from eigenwatch.learning.model import build_model
from eigenwatch.learning.retraining import retrain
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.photos import photo_files, read_photo
from eigenwatch.vision.stack import built_in_stack, neural_stack

SEEDS = 5
STRANGERS = 0.5  # percent
SIGNERS = ("again", "brother", "help"), ("eat", "night")


@pytest.fixture(scope="module")
def neural(weights):
    return neural_stack(weights)


@pytest.fixture(scope="module")
def lfw(test_data):
    """50 people with 12 photos or so, 100 with four and 600 with one."""
    people = [sorted(folder.iterdir()) for folder in sorted((test_data / "data/lfw").iterdir())]
    many = [photos[:12] for photos in people if len(photos) >= 10][:50]
    few = [photos[:4] for photos in people if 4 <= len(photos) < 10][:100]
    return many + few + [photos for photos in people if len(photos) == 1][:600]


def albums_of(stack, files, *lights):
    return {name: encode(stack, list(files), name) for light in lights for name in (light, f"{light} portrait")}


@pytest.fixture(scope="module")
def albums(neural, lfw):
    return albums_of(neural, [file for photos in lfw for file in photos], "day", "night")


@pytest.fixture(scope="module", params=["neural", "built in"])
def signers(request, neural, test_data):
    """The encoder, and each of two people's embeddings from one camera in one room."""
    stack = neural if request.param == "neural" else built_in_stack()

    def embeddings(clip):
        with av.open(str(test_data / f"data/video/signer-{clip}.mkv")) as video:
            frames = [frame.to_ndarray(format="bgr24") for n, frame in enumerate(video.decode(video=0)) if n % 8 == 0]
        faces = [
            max(found, key=lambda f: f.traits.confidence) for f in frames if (found := find_faces(stack.detector, f))
        ]
        return [Embedding(stack.encoder.encode(face.crop), face.traits, "room") for face in faces]

    return stack.encoder.fingerprint, [
        [embedding for clip in clips for embedding in embeddings(clip)] for clips in SIGNERS
    ]


def retrained(encoder, samples, batches):
    model, learned = build_model(encoder, samples, RATE, {}), []
    for buffered in batches:
        candidate = retrain(model, samples + learned, buffered, RATE)
        if candidate.accepted:
            model, learned = candidate.model, candidate.learned
    return model


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "camera" not in case.seen_by])
def test_retraining_is_never_worse(neural, albums, name):
    outcome = run(neural.encoder.fingerprint, albums, CASES[name], SEEDS)
    assert outcome.after[0] >= outcome.before[0]
    assert max(outcome.before[1], outcome.after[1]) <= STRANGERS


def test_by_day_a_retrain_leaves_few_names_missed(neural, albums):
    outcome = run(neural.encoder.fingerprint, albums, CASES["day"], SEEDS)
    assert outcome.before[0] >= 91
    assert outcome.after[0] >= 97.5
    assert outcome.wrong <= 0.01 * outcome.learned


def test_at_night_half_are_named_and_a_retrain_names_two_in_three(neural, albums):
    outcome = run(neural.encoder.fingerprint, albums, CASES["night"], SEEDS)
    assert outcome.before[0] >= 50
    assert outcome.after[0] >= 67


@pytest.mark.parametrize("name", ["day", "night", "night, enrolled at night"])
def test_twenty_retrains_on_fresh_traffic_do_not_drift(neural, albums, name):
    encoder, rates = neural.encoder.fingerprint, []
    for seed in range(3):
        split = Split(albums, CASES[name], seed)
        models = [retrained(encoder, split.samples, [split.traffic[n::20] for n in range(count)]) for count in (0, 20)]
        rates.append([split.rates(model) for model in models])
    before, after = np.mean(rates, 0)
    assert after[0] > before[0]
    assert after[1] <= STRANGERS


@pytest.mark.parametrize("retrains", [1, 8])
def test_pictures_that_fade_into_a_stranger_do_not_give_them_the_name(neural, lfw, albums, retrains):
    for own, other in zip(lfw[:6], lfw[6:12], strict=True):
        start, end = (read_photo(photos[0]).pixels for photos in (own, other))
        fade = [central_embedding(neural, cv2.addWeighted(start, 1 - t, end, t, 0)) for t in np.linspace(0, 1, 16)]
        buffered = [UnlabelledVisit(str(n), [embedding]) for n, embedding in enumerate(fade) if embedding]
        size = len(fade) // retrains
        batches = [buffered[at : at + size] for at in range(0, len(buffered), size)]
        model = retrained(neural.encoder.fingerprint, [Sample("photo", "Ann", fade[0], "enrolled")], batches)
        assert not any(model.judge(face).named for face in albums["day"][other[0].parent.name] if face)


@pytest.mark.parametrize("enrolled", [0, 1])
def test_whichever_frame_of_one_signer_is_enrolled_the_other_stays_unknown(signers, enrolled):
    encoder, embeddings = signers
    own, other = (
        [each[n : n + 3] for n in range(len(each))] for each in (embeddings[enrolled], embeddings[1 - enrolled])
    )
    all_day = [UnlabelledVisit(str(n), visit) for n, visit in enumerate(other * 5 + own[::4])]
    named = []
    for frame in embeddings[enrolled]:
        samples = [Sample("frame", "signer", Embedding(frame.vector, frame.traits), "enrolled")]
        models = retrained(encoder, samples, []), retrained(encoder, samples, [all_day])
        for model in models:
            assert not any(match.named for match in model.judge_all(other + [visit[:1] for visit in other]))
        named.append([np.mean([match.named for match in model.judge_all(own)]) for model in models])
    before, after = np.mean(named, 0)
    assert after >= before > (0.9 if encoder.startswith("neural:") else 0.6)


def test_the_built_in_stack_learns_ten_people_among_thirty_strangers(test_data):
    stack = built_in_stack()
    albums = albums_of(stack, list(photo_files(test_data / "data/orl")), "day")
    outcome = run(stack.encoder.fingerprint, albums, Case(people=10, regulars=30), SEEDS)
    assert outcome.before[0] >= 35
    assert outcome.after[0] >= 65
    assert max(outcome.before[1], outcome.after[1]) <= 1


def test_the_built_in_stack_names_few_strangers_in_the_wild(lfw):
    stack = built_in_stack()
    albums = albums_of(stack, [file for photos in lfw[25:450] for file in photos], "day")
    for people in (1, 25):
        outcome = run(stack.encoder.fingerprint, albums, replace(CASES["day"], people=people), 3)
        assert outcome.after[0] >= outcome.before[0]
        assert max(outcome.before[1], outcome.after[1]) <= 1


def test_the_built_in_stack_holds_the_rate_under_harsh_light(test_data):
    stack = built_in_stack()
    albums = albums_of(stack, list(photo_files(test_data / "data/yaleb")), "day")
    for people in (1, 3, 10):
        outcome = run(stack.encoder.fingerprint, albums, Case(people=people), seeds=20)
        assert outcome.after[0] >= outcome.before[0] > 10
        assert max(outcome.before[1], outcome.after[1]) <= 100 * RATE
    assert outcome.before[0] > 15, "of ten people"


def test_confirming_a_doubtful_night_visit_of_each_person_loses_no_names(neural, albums):
    encoder, rates = neural.encoder.fingerprint, []
    for seed in range(SEEDS):
        split = Split(albums, Case(seen_by=("night",), people=12), seed)
        model = build_model(encoder, split.samples, RATE, {})
        doubtful = {split.truth[visit.id]: visit for visit in split.traffic if not model.judge(visit.embeddings).named}
        confirmed = [
            Sample(visit.id, sample.person, visit.embeddings[0], "confirmed")
            for sample in split.samples
            if (visit := doubtful.get(sample.person))
        ]
        assert confirmed
        rates.append([split.rates(model), split.rates(build_model(encoder, split.samples + confirmed, RATE, {}))])
    before, after = np.mean(rates, 0)
    assert after[0] >= before[0]
    assert after[1] <= STRANGERS
