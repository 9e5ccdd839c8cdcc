import csv
import shutil

import numpy as np
import pytest

from eigenwatch.common.errors import InputError
from eigenwatch.research.archive.manifest import read_manifest
from eigenwatch.research.evaluate.faces import Reader
from eigenwatch.research.evaluate.kepenekci import MEAN_WEIGHT, NEAR, Keypoints, kepenekci_scores
from eigenwatch.research.evaluate.recognition import WEIGHTLESS, Experiment, neural_recogniser
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.stack import neural_stack


def random_keypoints(rng):
    descriptors = rng.random((count := rng.integers(12), 128))
    return Keypoints(
        rng.uniform(0, 30, (count, 2)) @ (1, 1j), descriptors / np.linalg.norm(descriptors, axis=1)[:, None]
    )


def by_definition(probe, gallery):
    best = np.zeros((len(probe.places), len(gallery)))
    for row, (place, descriptor) in enumerate(zip(probe.places, probe.descriptors, strict=True)):
        for person, photos in enumerate(gallery):
            near = [photo.descriptors[np.abs(photo.places - place) <= NEAR] for photo in photos]
            best[row, person] = (np.concatenate(near) @ descriptor).max(initial=0)
    mean = [column[column > 0].mean() if column.any() else 0 for column in best.T]
    won = ((best == best.max(1, keepdims=True)) & (best > 0)).sum(0) / max(1, len(best))
    return MEAN_WEIGHT * np.array(mean) + (1 - MEAN_WEIGHT) * won


@pytest.mark.parametrize("seed", range(10))
def test_kepenekci_scores_match_their_definition(seed):
    rng = np.random.default_rng(seed)
    probes = [random_keypoints(rng) for _ in range(4)]
    gallery = [[random_keypoints(rng), random_keypoints(rng)] for _ in range(5)]
    expected = np.array([by_definition(probe, gallery) for probe in probes])
    assert kepenekci_scores(probes, gallery) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("method", WEIGHTLESS)
def test_real_people_are_told_apart_and_random_labels_are_not(sessions, method):
    people = Experiment(Reader(), sessions).sample(None, None, ViolaJones)
    assert (len(people), len(people[0])) == (8, 8)
    assert WEIGHTLESS[method].accuracy(people) > 85
    assert WEIGHTLESS[method].accuracy([[own[n] for own in people[n:] + people[:n]] for n in range(8)]) < 30


@pytest.mark.parametrize("method", WEIGHTLESS)
def test_blank_pictures_score_chance(method):
    assert WEIGHTLESS[method].accuracy([[np.zeros((112, 112, 3), np.uint8)] * 2] * 4) == 25


def test_an_unreadable_photo_is_replaced_and_named(sessions, tmp_path):
    shutil.copytree(sessions / "one", tmp_path / "faces")
    for person in (tmp_path / "faces").iterdir():
        (person / "bad.jpg").write_text("no")
    people = Experiment(reader := Reader(), tmp_path / "faces").sample(None, 4, ViolaJones)
    assert list(map(len, people)) == [4] * 8
    assert {path.name for path in reader.skipped} == {"bad.jpg"}


def test_the_command_says_what_it_could_not_do(cli, sessions):
    assert "needs weights" in cli("evaluate", "recognition", sessions, "--method", "neural", status=1).stderr
    assert "two people with 9 photos" in cli("evaluate", "recognition", sessions, "--photos", "9", status=1).stderr
    (result,) = cli.json("evaluate", "recognition", sessions, "--people", "9", "--method", "pixels", status=1)
    assert result["people"] == 8


def test_a_corrected_manifest_fills_the_fourth_table(cli, sessions, tmp_path):
    for session in ("one", "two"):
        shutil.copytree(sessions / session, tmp_path / "photos", dirs_exist_ok=True)
    cli("corpus", tmp_path / "photos", corpus := tmp_path / "corpus")
    with (corpus / "manifest.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    whole = len({row[1] for row in rows} - {row[1] for row in rows if row[2] != "kept"})
    for row in rows:
        row[2] = "Mislabelled" if row[1] in (rows[0][1], rows[-1][1]) else "Kept"
    with (tmp_path / "checked.csv").open("w") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows])
    report = ("--report", tmp_path / "report", "--checked", tmp_path / "checked.csv")
    (result,) = cli.json("evaluate", "recognition", corpus, "--method", "gradient", *report)
    assert result["accuracy"] > 90
    with (tmp_path / "report" / "table4.csv").open() as file:
        people = {row["Corpus"]: row["People"] for row in csv.DictReader(file) if row["Photos a person"] == "8"}
    assert people == {"automatic": str(whole), "checked": "6"}
    assert (tmp_path / "report" / "report.html").read_text().count("<table>") == 5


def test_a_manifest_reads_back_guarded_names_and_refuses_a_mistyped_outcome(tmp_path):
    (tmp_path / "m.csv").write_text("file,person,outcome,crop\na.jpg,'=1,kept,'=1/a.jpg\nb.jpg,Bob,kpet,Bob/b.jpg\n")
    entries = read_manifest(tmp_path / "m.csv")
    entry = next(entries)
    assert (entry.person, entry.crop) == ("=1", "=1/a.jpg")
    with pytest.raises(InputError, match="line 3: the outcome 'kpet'"):
        next(entries)


def test_recognition_reaches_its_targets(test_data, weights):
    stack = neural_stack(weights)
    lfw = Experiment(Reader(), test_data / "data" / "lfw").sample(34, 10, lambda: stack.detector)
    assert neural_recogniser(stack.encoder).accuracy(lfw) >= 99
    assert WEIGHTLESS["gradient"].accuracy(lfw) >= 85
    orl = Experiment(Reader(), test_data / "data" / "orl").sample(40, 10, lambda: stack.detector)
    assert WEIGHTLESS["kepenekci"].accuracy(orl) >= 95
