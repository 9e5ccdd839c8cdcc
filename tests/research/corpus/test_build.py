import csv
import os
import shutil
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from eigenwatch.common.errors import EigenwatchError, InputError
from eigenwatch.research.archive.paper import verifier_from_folders
from eigenwatch.research.corpus.paper import PaperMethod
from eigenwatch.research.corpus.run_cache import RunCache


def contents(folder, pattern="**/*"):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


def crops(dest):
    return sorted(contents(dest, "[!.]*/*"))


def write_labels(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("file", "name"), *rows])
    return path


def test_each_kind_of_photo_gets_its_row_and_the_source_is_untouched(source, dest, build, manifest):
    ann = source / "Ann"
    (ann / "broken.jpg").write_bytes(b"\xff\xd8\xff\xe0 not much")
    cv2.imwrite(str(ann / "wall.png"), np.full((200, 300, 3), 120, np.uint8))
    cv2.imwrite(str(ann / "soft.png"), cv2.GaussianBlur(cv2.imread(str(ann / "1.pgm")), (0, 0), 3))
    cv2.imwrite(str(ann / "copy.jpg"), cv2.resize(cv2.imread(str(ann / "0.pgm")), None, fx=0.8, fy=0.8))
    shutil.copy(ann / "0.pgm", source / "loose.pgm")
    os.mkfifo(ann / "pipe.jpg")
    before = contents(source)
    summary = build(source)
    assert {Path(row["file"]).name: row["outcome"] for row in manifest() if row["outcome"] != "kept"} == {
        "broken.jpg": "unreadable",
        "pipe.jpg": "unreadable",
        "wall.png": "no_face",
        "soft.png": "poor",
        "copy.jpg": "duplicate",
        "loose.pgm": "bad_label",
    }
    assert all(row["reason"] for row in manifest())
    assert summary.skipped == 3
    assert crops(dest) == [f"{person}/{number}.jpg" for person in ("Ann", "Bob", "Cy") for number in range(4)]
    assert contents(source) == before


def test_an_interrupted_run_resumes_to_the_same_corpus(source, dest, build, tmp_path):
    def interrupted(items, *_):
        yield from islice(items, 5)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        build(source, track=interrupted)
    assert build(source).examined == 7
    build(source, folder=tmp_path / "whole")
    assert contents(dest, "[!.]*/*") == contents(tmp_path / "whole", "[!.]*/*")
    assert contents(dest, "[!.]*") == contents(tmp_path / "whole", "[!.]*")


def test_a_rerun_follows_the_source_and_keeps_what_the_user_added(source, dest, build):
    for spare in ("1.pgm", "2.pgm", "3.pgm"):
        (source / "Bob" / spare).rename(source.parent / spare)
    build(source)
    (dest / "Ann" / "mine.txt").write_text("mine")
    edited = (dest / "manifest.csv").read_bytes().replace(b",kept,", b",poor,", 1)
    (dest / "manifest.csv").write_bytes(edited)
    shutil.rmtree(source / "Cy")
    (source / "Ann" / "3.pgm").unlink()
    (source.parent / "1.pgm").rename(source / "Bob" / "1.pgm")
    assert build(source).examined == 1
    assert crops(dest) == ["Ann/0.jpg", "Ann/1.jpg", "Ann/2.jpg", "Ann/mine.txt", "Bob/0.jpg", "Bob/1.jpg"]
    assert not (dest / "Cy").exists()
    assert list(contents(dest, "manifest-corrected-*").values()) == [edited]


def test_photos_with_one_stem_get_a_crop_each(source, dest, build):
    (source / "Ann" / "2019").mkdir()
    (source / "Ann" / "1.pgm").rename(source / "Ann" / "2019" / "0.pgm")
    (source / "Ann" / "2.pgm").rename(source / "Ann" / os.fsdecode(b"caf\xe9.pgm"))
    build(source)
    assert crops(dest)[:4] == ["Ann/0 (2).jpg", "Ann/0.jpg", "Ann/3.jpg", "Ann/caf_.jpg"]


def test_names_stay_inside_the_corpus_apart_and_text(source, dest, build, manifest, tmp_path):
    names = ["../../out", "..", "AC/DC", "AC_DC", "manifest.csv", "=1+1", "<script>alert(1)</script>"]
    summary = build(write_labels(tmp_path / "labels.csv", [(source / "Ann" / "0.pgm", name) for name in names]))
    folders = {row["person"]: row["crop"].removesuffix("/0.jpg") for row in manifest()}
    assert len(set(folders.values())) == len(crops(dest)) == len(names)
    assert (folders["AC_DC"], folders["AC/DC"], folders["'=1+1"]) == ("AC_DC", "AC_DC (2)", "'=1+1")
    assert sum("cannot be the name of a folder" in note for note in summary.notes) == 5
    assert {path.name for path in tmp_path.iterdir()} == {"source", "corpus", "labels.csv"}
    report = (dest / "report.html").read_text()
    assert "<script" not in report
    assert "&lt;script&gt;" in report


def test_two_spellings_are_one_person_and_the_user_is_told(source, dest, build, tmp_path):
    summary = build(write_labels(tmp_path / "l.csv", [("source/Ann/0.pgm", "Ann"), ("source/Ann/1.pgm", "ANN")]))
    assert crops(dest) == ["Ann/0.jpg", "Ann/1.jpg"]
    assert '"ANN" was taken to be "Ann".' in summary.notes


def test_a_destination_that_could_harm_other_files_is_refused(source, dest, build, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "thesis.doc").write_text("mine")
    build(source)
    before = contents(tmp_path, "[!.]*/[!.]*")
    for folder in (source, source / "corpus", tmp_path, tmp_path / "other", tmp_path / "other" / "thesis.doc"):
        with pytest.raises(InputError):
            build(source, folder=folder)
    for labels in (dest / "manifest.csv", write_labels(tmp_path / "l.csv", [(dest / "Ann" / "0.jpg", "Ann")])):
        with pytest.raises(InputError, match="another folder"):
            build(labels)
    assert contents(tmp_path, "[!.]*/[!.]*") == before
    assert len(crops(dest)) == 12


def test_two_runs_cannot_share_a_corpus(source, dest, build):
    build(source)
    with closing(RunCache(dest)), pytest.raises(EigenwatchError, match="another run"):
        build(source)


def test_a_large_corpus_has_its_contact_sheets_on_linked_pages(dest, build, tmp_path):
    build(write_labels(tmp_path / "l.csv", [(f"{number}.jpg", f"P{number // 7}") for number in range(1500)]))
    assert '<a href=".report/2.html">' in (dest / "report.html").read_text()
    assert sum(page.count(b"<figure") for page in contents(dest / ".report").values()) == 1500


def test_the_papers_method_counts_its_four_outcomes(orl, dest, build, manifest, tmp_path):
    folders = [tmp_path / name for name in ("source/Ann", "faces", "others")]
    for folder in folders:
        folder.mkdir(parents=True)
    for number, photos in enumerate(orl.values()):
        face = cv2.imread(str(photos[0]))[30:105, 15:78]
        cv2.imwrite(str(folders[1] / f"{number}.png"), face)
        cv2.imwrite(str(folders[2] / f"{number}.png"), face // 4)
    face = cv2.copyMakeBorder(cv2.imread(str(orl["s1"][0])), 40, 40, 40, 40, cv2.BORDER_REPLICATE)
    masked = cv2.rectangle(face.copy(), (55, 87), (82, 98), (110, 110, 110), -1)
    for name, pixels in {"face": face, "dark": face // 4, "masked": masked, "wall": face * 0}.items():
        cv2.imwrite(str(folders[0] / f"{name}.png"), pixels)
    verifier = verifier_from_folders(*folders[1:])
    build(tmp_path / "source", PaperMethod(verifier))
    assert [weights.shape for weights in verifier.network.coefs_] == [(256, 10), (10, 2)]
    assert [row["outcome"] for row in manifest()] == ["non_face", "rotated", "fewer_than_two_eyes", "no_face"]
    assert crops(dest) == ["Ann/face.jpg"]
