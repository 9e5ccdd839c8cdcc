import json
import shutil

import cv2
import numpy as np
import pytest

from eigenwatch.research.archive.paper import cut_largest, verifier_from_photos
from eigenwatch.research.corpus.confidence import ConfidenceMethod
from eigenwatch.research.corpus.paper import PaperMethod
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.photos import read_photo
from eigenwatch.vision.stack import neural_stack


@pytest.fixture(scope="module")
def people(test_data):
    """Four photos each of forty people."""
    folders = (sorted(folder.iterdir()) for folder in sorted((test_data / "data" / "lfw").iterdir()))
    return [files[:4] for files in folders if len(files) >= 4][:40]


def test_a_corpus_is_built_past_a_bad_file_and_enrolled(cli, source, dest):
    (source / "Ann" / "broken.jpg").write_text("no")
    result = cli("corpus", source, dest, "--json", status=1)
    assert {outcome: n for outcome, n in json.loads(result.stdout).items() if n} == {"kept": 12, "unreadable": 1}
    assert "broken.jpg: not a picture" in result.stderr
    assert "weights install" in result.stderr
    cli("enroll", dest)
    assert {person["name"]: person["photos"] for person in cli.json("people", "list")} == {"Ann": 4, "Bob": 4, "Cy": 4}


def test_swapped_photos_are_dropped_and_the_crops_can_be_found_again(people, weights, build, dest, manifest, tmp_path):
    for files, others in zip(people, people[1:] + people[:1], strict=True):
        (tmp_path / "source" / files[0].parent.name).mkdir(parents=True)
        for file in [*files[:3], others[3]]:
            shutil.copy(file, tmp_path / "source" / files[0].parent.name)
    stack = neural_stack(weights)
    build(tmp_path / "source", ConfidenceMethod(stack))
    kept = [row for row in manifest() if row["outcome"] == "kept"]
    assert len(kept) >= 0.97 * 120
    assert [row["crop"] for row in kept if not row["crop"].startswith(f"{row['person']}/{row['person']}_")] == []
    assert all(len(find_faces(stack.detector, read_photo(dest / row["crop"]).pixels)) == 1 for row in kept)


@pytest.mark.parametrize("always_the_same", [False, True])
def test_the_subject_is_picked_beside_a_larger_bystander(people, weights, build, manifest, tmp_path, always_the_same):
    for person, files in enumerate(people[:8]):
        (tmp_path / "source" / str(person)).mkdir(parents=True)
        for number, file in enumerate(files):
            bystander = cv2.imread(str(people[8 + (0 if always_the_same else 4 * person + number)][0]))
            subject = cv2.copyMakeBorder(cv2.imread(str(file)), 0, 250, 0, 0, cv2.BORDER_CONSTANT)
            photo = np.hstack([subject, cv2.resize(bystander, (500, 500))])
            cv2.imwrite(str(tmp_path / "source" / str(person) / f"{number}.jpg"), photo)
    build(tmp_path / "source", ConfidenceMethod(neural_stack(weights)))
    lefts = [int(row["left"]) for row in manifest() if row["outcome"] == "kept"]
    assert len(lefts) >= 31
    assert max(lefts) < 125


def test_the_papers_verifier_trains_itself_from_the_photos(people, build, tmp_path):
    (tmp_path / "l.csv").write_text("".join(f"{file},{file.parent.name}\n" for files in people for file in files))
    summary = build(tmp_path / "l.csv", PaperMethod())
    assert not summary.notes
    assert summary.counts["non_face"] < 32 < 64 < summary.counts["rotated"]
    verifier, detector = verifier_from_photos(ViolaJones(), [files[0] for files in people]), ViolaJones()
    unseen = [cut_largest(detector, read_photo(files[1]).pixels) for files in people]
    assert np.mean([verifier.accepts(cut.histogram) for cut in unseen if cut]) > 0.7
    assert not verifier.accepts(256 * np.eye(256)[5])
