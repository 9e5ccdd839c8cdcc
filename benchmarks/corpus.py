"""The speed and the accuracy of `eigenwatch corpus`, on a folder per person of LFW-style photos.

    python benchmarks/corpus.py speed LFW WEIGHTS [--peer-python OTHER/bin/python] [--people N]
    python benchmarks/corpus.py accuracy LFW [WEIGHTS] [--seeds N] [--people N]

`speed` times the whole command, start-up and report included, beside a plain one-thread OpenCV loop
on the same weights. `accuracy` takes the people with four photos or more: as they are, with a tenth of
the labels swapped, and with a larger bystander pasted beside the subject. LFW labels the face at the
centre of each photo, which is the truth here. Without WEIGHTS it runs on the built-in stack.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

SIDE = 250  # of an LFW photo
BYSTANDER_SIDE = 375
Labels = list[tuple[Path, str]]


def plain_loop(labels: Path, weights: Path, out: Path) -> None:
    """The peer: read, detect, then align, encode and save the largest face."""
    cv2.setNumThreads(1)
    yunet, encoder = sorted(weights.glob("*.onnx"), key=lambda file: "yunet" not in file.name.lower())
    detector = cv2.FaceDetectorYN.create(str(yunet), "", (SIDE, SIDE))
    recognizer = cv2.FaceRecognizerSF.create(str(encoder), "")
    for row in read_rows(labels):
        image = cv2.imread(row["file"])
        detector.setInputSize(image.shape[1::-1])
        if (faces := detector.detect(image)[1]) is not None:
            crop = recognizer.alignCrop(image, max(faces, key=lambda face: face[2]))
            recognizer.feature(crop)
            (out / row["name"]).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(out / row["name"] / Path(row["file"]).name), crop)


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_labels(path: Path, labels: Labels) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file", "name"), *labels])
    return path


def list_labels(args: argparse.Namespace, fewest: int) -> Labels:
    people = [sorted(folder.glob("*.jpg")) for folder in sorted(args.faces.resolve().iterdir())]
    chosen = [files for files in people if len(files) >= fewest][: args.people]
    return [(file, file.parent.name) for files in chosen for file in files]


def timed(command: list[object], **environment: str) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), env=os.environ | environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def corpus(labels: Labels, out: Path, weights: Path | None) -> tuple[float, float]:
    source = write_labels(out.with_suffix(".csv"), labels)
    command = [Path(sys.executable).with_name("eigenwatch"), "corpus", source, out, "--site", out.parent / "site"]
    return timed(command, **({"EIGENWATCH_WEIGHTS": str(weights)} if weights else {"HF_HUB_OFFLINE": "1"}))


def speed(args: argparse.Namespace, scratch: Path) -> None:
    labels = list_labels(args, args.fewest)
    corpus(labels[:1], scratch / "warm", args.weights)  # makes the site and rewrites the networks, once
    _, tenth_memory = corpus(labels[: len(labels) // 10 + 1], scratch / "tenth", args.weights)
    seconds, memory = corpus(labels, scratch / "all", args.weights)
    report(run="eigenwatch", photos=len(labels), per_second=len(labels) / seconds, mb=memory, tenth_mb=tenth_memory)
    for python in args.peer_python or [sys.executable]:
        version = subprocess.check_output([python, "-c", "import cv2; print(cv2.__version__)"], text=True).strip()
        peer, memory = timed([python, __file__, "peer", scratch / "all.csv", args.weights, "--out", scratch / version])
        report(
            run=f"OpenCV {version}", per_second=len(labels) / peer, mb=memory, eigenwatch_is_faster_by=peer / seconds
        )


def accuracy(args: argparse.Namespace, scratch: Path) -> None:
    labels = list_labels(args, 4)
    truth = {str(file): (person, SIDE / 2, SIDE / 2) for file, person in labels}
    corpus(labels, scratch / "plain", args.weights)
    score("as they are", scratch / "plain", truth)
    for seed in range(args.seeds):
        corpus(swapped(labels, np.random.default_rng(seed)), scratch / "plain", args.weights)
        score(f"swapped, seed {seed}", scratch / "plain", truth)
    pasted, truth = with_bystanders(labels, scratch / "photos", np.random.default_rng(0))
    corpus(pasted, scratch / "bystanders", args.weights)
    score("bystanders", scratch / "bystanders", truth)


def swapped(labels: Labels, rng: np.random.Generator) -> Labels:
    chosen = rng.choice(len(labels), len(labels) // 10, replace=False).tolist()
    takes_from = dict(zip(chosen, chosen[1:] + chosen[:1], strict=True))
    return [(file, labels[takes_from.get(index, index)][1]) for index, (file, _) in enumerate(labels)]


def with_bystanders(labels: Labels, folder: Path, rng: np.random.Generator) -> tuple[Labels, dict]:
    """The subject at one edge; in the middle, somebody else half as large again."""
    folder.mkdir()
    pasted, truth = [], {}
    for file, person in labels:
        others = [other for other, name in labels if name != person]
        bystander = cv2.resize(cv2.imread(str(others[rng.integers(len(others))])), (BYSTANDER_SIDE, BYSTANDER_SIDE))
        canvas = cv2.copyMakeBorder(bystander, 0, 0, SIDE, SIDE, cv2.BORDER_CONSTANT)
        left, top = rng.choice([0, SIDE + BYSTANDER_SIDE]), rng.integers(BYSTANDER_SIDE - SIDE)
        canvas[top : top + SIDE, left : left + SIDE] = cv2.imread(str(file))
        cv2.imwrite(str(folder / file.name), canvas)
        pasted.append((folder / file.name, person))
        truth[str(folder / file.name)] = (person, left + SIDE / 2, top + SIDE / 2)
    return pasted, truth


def score(run: str, out: Path, truth: dict) -> None:
    rows = []
    for row in read_rows(out / "manifest.csv"):
        person, x, y = truth[row["file"]]
        left, top, width, height = (float(row[key] or 0) for key in ("left", "top", "width", "height"))
        central = left <= x <= left + width and top <= y <= top + height
        rows.append((row["outcome"] == "kept", row["person"] == person, central))
    kept, true_label, central = np.array(rows).T
    figures = {"good_kept": 100 * kept[true_label].mean(), "crops_right": 100 * (true_label & central)[kept].mean()}
    if not true_label.all():
        figures["swapped_dropped"] = 100 * (~kept[~true_label]).mean()
    report(run=run, photos=len(rows), **figures)


def report(**figures: object) -> None:
    rounded = {key: round(value, 2) if isinstance(value, float) else value for key, value in figures.items()}
    print(json.dumps(rounded), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=("speed", "accuracy", "peer"))
    parser.add_argument("faces", type=Path)
    parser.add_argument("weights", type=Path, nargs="?")
    parser.add_argument("--people", type=int, help="only the first so many")
    parser.add_argument("--fewest", type=int, default=1, help="speed: only people with at least so many photos")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-python", action="append", help="an interpreter with another OpenCV; repeatable")
    parser.add_argument("--out", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.what != "accuracy" and not args.weights:
        parser.error("speed needs WEIGHTS")
    if args.what == "peer":
        plain_loop(args.faces, args.weights, args.out)
        return
    with tempfile.TemporaryDirectory() as scratch:
        (speed if args.what == "speed" else accuracy)(args, Path(scratch))


if __name__ == "__main__":
    main()
