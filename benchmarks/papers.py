"""The two papers' experiments, through `eigenwatch evaluate`.

    python -m benchmarks.papers WEIGHTS FACES [--sessions FOLDER...]

FACES holds a folder per person. Each FOLDER of `--sessions` holds `session1/` and `session2/` of cropped faces.
"""

import statistics
import tempfile
from pathlib import Path

from benchmarks.measure import Product, parser_for, table

SIZES = ((34, 10), (91, 8), (296, 4))  # people, and photos of each
METHODS = ("neural", "gradient", "kepenekci", "pixels")
FEATURES = (("pixels", "euclidean"), ("pixels", "cosine"), ("gradient", "cosine"))
SEEDS = 3


def self_training(product: Product, folder: Path, features: str, distance: str) -> str:
    command = ("evaluate", "self-training", folder / "session1", folder / "session2", "--json")
    runs = [product(*command, "--features", features, "--distance", distance, "--seed", seed) for seed in range(SEEDS)]
    before, after = (statistics.mean(run.records[0][key] for run in runs) for key in ("test_before", "test_after"))
    return f"{before:.1f} to {after:.1f} ({runs[-1].seconds:.1f} s)"


def recognition(product: Product, faces: Path, people: int, photos: int, method: str) -> str:
    run = product(
        "evaluate", "recognition", faces, "--people", people, "--photos", photos, "--method", method, "--json"
    )
    return f"{run.records[0]['accuracy']:.1f} ({run.seconds:.0f} s)"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--sessions", type=Path, nargs="*", default=[])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(Path(scratch), args.weights)
        if args.sessions:
            rows = (
                (", ".join(kind), *(self_training(product, folder, *kind) for folder in args.sessions))
                for kind in FEATURES
            )
            table(
                ("", *(folder.name for folder in args.sessions)), rows, "Test accuracy before and after self-training"
            )
        sets = [(args.faces, *size) for size in SIZES] + [
            (folder, len(list(folder.glob("session1/*/"))), 10) for folder in args.sessions
        ]
        rows = (
            (f"{faces.name}, {people} x {photos}", *(recognition(product, faces, people, photos, m) for m in METHODS))
            for faces, people, photos in sets
        )
        table(("People x photos", *METHODS), rows, "Recognition accuracy")


if __name__ == "__main__":
    main()
