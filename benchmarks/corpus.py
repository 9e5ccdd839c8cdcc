"""The speed and the accuracy of `eigenwatch corpus`, on a folder per person of LFW-style photos.

    python -m benchmarks.corpus speed LFW WEIGHTS [--peer-python OTHER/bin/python] [--people N]
    python -m benchmarks.corpus accuracy LFW [WEIGHTS] [--seeds N] [--people N]
    python -m benchmarks.corpus paper LFW

`speed` times the whole command, start-up and report included, beside a plain one-thread OpenCV loop
on the same weights. `accuracy` takes the people with four photos or more: as they are, with a tenth of
the labels swapped, and with a larger bystander pasted beside the subject. LFW labels the face at the
centre of each photo, which is the truth here. Without WEIGHTS it runs on the built-in stack.
`paper` counts the outcomes of `--method paper`.
"""

import argparse
import csv
import tempfile
from collections import Counter
from itertools import starmap
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import PEERS, Cost, Product, add_peer_option, cost, parser_for, table

SIDE = 250  # of an LFW photo
BYSTANDER_SIDE = 375
Labels = list[tuple[Path, str]]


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


def corpus(labels: Labels, out: Path, weights: Path | None, *options: str) -> Cost:
    source = write_labels(out.with_suffix(".csv"), labels)
    return Product(out.parent / "site", weights)("corpus", source, out, "--json", *options)


def speed(args: argparse.Namespace, scratch: Path) -> None:
    def row(number: int, labels: Labels) -> tuple[float, ...]:
        out = scratch / f"corpus{number}"
        ours = corpus(labels, out, args.weights)
        peer = cost([args.peer_python, PEERS, "corpus", args.weights, out.with_suffix(".csv"), f"{out}-peer"])
        people = len({name for _, name in labels})
        return len(labels), people, ours.seconds, peer.seconds, peer.seconds / ours.seconds, ours.megabytes

    everybody = list_labels(args, 1)
    corpus(everybody[:1], scratch / "warm", args.weights)  # makes the site and rewrites the networks, once
    sets = everybody[: len(everybody) // 10 + 1], everybody, list_labels(args, 4)
    table(("Photos", "People", "Seconds", "OpenCV loop", "Times as fast", "MB"), starmap(row, enumerate(sets)))


def accuracy(args: argparse.Namespace, scratch: Path) -> None:
    def run(labels: Labels, folder: str, truth: dict) -> np.ndarray:
        corpus(labels, scratch / folder, args.weights)
        return score(scratch / folder, truth)

    labels = list_labels(args, 4)
    truth = {str(file): (person, SIDE / 2, SIDE / 2) for file, person in labels}
    pasted, pasted_truth = with_bystanders(labels, scratch / "photos", np.random.default_rng(0))
    wrong = [swapped(labels, np.random.default_rng(seed)) for seed in range(args.seeds)]
    results = {
        "As they are": run(labels, "plain", truth),
        "A tenth of the labels swapped": np.mean([run(each, "plain", truth) for each in wrong], 0),
        "Subject at the edge, a larger bystander in the middle": run(pasted, "bystanders", pasted_truth),
    }
    rows = [(name, *("" if np.isnan(x) else f"{x:.1%}" for x in shares)) for name, shares in results.items()]
    table(("Photos", "Correctly labelled photos kept", "Crops that are right", "Swapped photos dropped"), rows)


def paper(args: argparse.Namespace, scratch: Path) -> None:
    labels = list_labels(args, 1)
    result = corpus(labels, scratch / "paper", None, "--method", "paper")
    outcomes = Counter(row["outcome"] for row in read_rows(scratch / "paper/manifest.csv"))
    rows = [(f"`{outcome}`", f"{count / len(labels):.1%}") for outcome, count in outcomes.most_common()]
    table(("Outcome", "Share"), rows, f"{len(labels):,} photos in {result.seconds:.0f} s")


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


def score(out: Path, truth: dict) -> np.ndarray:
    rows = []
    for row in read_rows(out / "manifest.csv"):
        person, x, y = truth[row["file"]]
        left, top, width, height = (float(row[key] or 0) for key in ("left", "top", "width", "height"))
        central = left <= x <= left + width and top <= y <= top + height
        rows.append((row["outcome"] == "kept", row["person"] == person, central))
    kept, true_label, central = np.array(rows).T
    dropped = np.nan if true_label.all() else (~kept[~true_label]).mean()
    return np.array([kept[true_label].mean(), (true_label & central)[kept].mean(), dropped])


def main() -> None:
    parser = parser_for(__doc__)
    runs = {run.__name__: run for run in (speed, accuracy, paper)}
    parser.add_argument("what", choices=runs)
    parser.add_argument("faces", type=Path)
    parser.add_argument("weights", type=Path, nargs="?")
    parser.add_argument("--people", type=int, help="only the first so many")
    parser.add_argument("--seeds", type=int, default=3)
    add_peer_option(parser)
    args = parser.parse_args()
    if args.what == "speed" and not args.weights:
        parser.error("speed needs WEIGHTS")
    with tempfile.TemporaryDirectory() as scratch:
        runs[args.what](args, Path(scratch))


if __name__ == "__main__":
    main()
