"""Open-set naming from one photo a person, before and after a retrain, beside two fixed cosine thresholds.

    python -m benchmarks.naming FACES [WEIGHTS] [--seeds N] [--cases NAME...]

FACES holds a folder per person, such as LFW. Without WEIGHTS it runs on the built-in stack.
Half of each enrolled person's other photos are unlabelled traffic, and half are the test. So are those of the
regulars, who are not enrolled. Everybody else is a stranger who is seen once, in the test.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import parser_for, table
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample, UnlabelledVisit
from eigenwatch.learning.model import Model, build_model
from eigenwatch.learning.retraining import retrain
from eigenwatch.vision.faces import find_faces
from eigenwatch.vision.photos import photo_files, read_photo
from eigenwatch.vision.quality import flaw
from eigenwatch.vision.stack import Stack, built_in_stack, neural_stack

RATE = 0.003
PEERS = {"OpenCV": 0.363, "Frigate": 0.41}
NIGHT_SCALE = 0.385  # makes an LFW face about 36 px wide
Album = Mapping[str, Sequence[Embedding | None]]
"""Each person's embeddings, with None for a photo that shows no usable face."""


@dataclass(frozen=True)
class Case:
    enrolled_by: str = "day"
    seen_by: tuple[str, ...] = ("day",)
    people: int = 79
    regulars: int = 200
    only_strangers: bool = False


CASES = {
    "day": Case(),
    "day, 10 people": Case(people=10),
    "day, 1 person": Case(people=1),
    "night": Case(seen_by=("night",)),
    "night, enrolled at night": Case("night", ("night",)),
    "day and night": Case(seen_by=("day", "night")),
    "household": Case(people=3, regulars=2),
    "household at night": Case(seen_by=("night",), people=3, regulars=2),
    "only strangers pass": Case(only_strangers=True),
}


def at_night(pixels: np.ndarray, seed: int) -> np.ndarray:
    small = cv2.resize(pixels, None, fx=NIGHT_SCALE, fy=NIGHT_SCALE, interpolation=cv2.INTER_AREA)
    grey = 0.7 * cv2.GaussianBlur(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY), (0, 0), 0.8)
    noisy = cv2.convertScaleAbs(grey + np.random.default_rng(seed).normal(0, 4, grey.shape))
    return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], cv2.IMREAD_COLOR)


def central_embedding(stack: Stack, pixels: np.ndarray) -> Embedding | None:
    centre = np.array(pixels.shape[1::-1]) / 2
    faces = find_faces(stack.detector, pixels)
    face = min(faces, key=lambda f: np.hypot(*(np.add(f.box[:2], np.divide(f.box[2:], 2)) - centre)), default=None)
    return Embedding(stack.encoder.encode(face.crop), face.traits) if face and not flaw(face.traits) else None


def encode(stack: Stack, files: Sequence[Path], light: str) -> Album:
    def embedding(index: int) -> Embedding | None:
        pixels = read_photo(files[index]).pixels
        return central_embedding(stack, at_night(pixels, index) if light == "night" else pixels)

    album = defaultdict(list)
    for file, found in zip(files, in_parallel(embedding, range(len(files))), strict=True):
        album[file.parent.name].append(found)
    return dict(album)


class Split:
    """No photo is used twice."""

    def __init__(self, albums: Mapping[str, Album], case: Case, seed: int) -> None:
        random, portraits = np.random.default_rng(seed), albums[case.enrolled_by]
        order = {str(name): random.permutation(len(portraits[name])) for name in random.permutation(list(portraits))}
        people = [name for name, photos in order.items() if len(photos) >= 10 and portraits[name][photos[0]]]
        people = people[: case.people]
        regulars = [name for name, photos in order.items() if len(photos) >= 4 and name not in people][: case.regulars]
        self.samples = [Sample(name, name, portraits[name][order[name][0]], "enrolled") for name in people]
        self.traffic: list[UnlabelledVisit] = []
        self.truth: dict[str, str] = {}
        self.test: list[tuple[Embedding | None, str | None]] = []
        for name, shuffled in order.items():
            photos = shuffled[1:] if name in people else shuffled[: 10 if name in regulars else 1]
            for place, photo in enumerate(photos):
                embedding = albums[random.choice(case.seen_by)][name][photo]
                if place >= len(photos) // 2:
                    self.test.append((embedding, name if name in people else None))
                elif embedding and not (case.only_strangers and name in people):
                    self.traffic.append(UnlabelledVisit(f"{name} {photo}", [embedding]))
                    self.truth[f"{name} {photo}"] = name

    def rates(self, model: Model) -> tuple[float, float]:
        """The percentage of enrolled people's photos named correctly, and of strangers' photos named."""
        return self._rates(
            match.person for match in model.judge_all([[embedding] for embedding, _ in self.test if embedding])
        )

    def fixed_rates(self, cosine: float) -> tuple[float, float]:
        templates = np.array([sample.embedding.vector for sample in self.samples])
        scores = np.array([embedding.vector for embedding, _ in self.test if embedding]) @ templates.T
        return self._rates(self.samples[row.argmax()].person if row.max() >= cosine else None for row in scores)

    def wrongly_learned(self, learned: Sequence[Sample]) -> int:
        return sum(self.truth[sample.id] != sample.person for sample in learned)

    def _rates(self, answers: Iterable[str | None]) -> tuple[float, float]:
        answer = iter(answers)
        said = [(next(answer) if embedding else None, person) for embedding, person in self.test]
        right = np.mean([name == person for name, person in said if person])
        return 100 * float(right), 100 * float(np.mean([name is not None for name, person in said if not person]))


@dataclass(frozen=True)
class Outcome:
    """Means over the seeds. Each pair is as in `Split.rates`."""

    before: np.ndarray
    after: np.ndarray
    peers: np.ndarray
    learned: float
    wrong: float


def run(encoder: str, albums: Mapping[str, Album], case: Case, seeds: int) -> Outcome:
    trials = []
    for seed in range(seeds):
        split = Split(albums, case, seed)
        first = build_model(encoder, split.samples, RATE, {})
        candidate = retrain(first, split.samples, split.traffic, RATE)
        second, learned = (candidate.model, candidate.learned) if candidate.accepted else (first, [])
        peers = [split.fixed_rates(cosine) for cosine in PEERS.values()]
        trials.append((split.rates(first), split.rates(second), peers, len(learned), split.wrongly_learned(learned)))
    return Outcome(*(np.mean(column, 0) for column in zip(*trials, strict=True)))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("faces", type=Path)
    parser.add_argument("weights", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), metavar="NAME")
    args = parser.parse_args()
    stack = neural_stack(args.weights) if args.weights else built_in_stack()
    album = cache(lambda light: encode(stack, list(photo_files(args.faces)), light))
    peers = [f"Cosine {cosine} ({name})" for name, cosine in PEERS.items() if args.weights]
    columns = ["Case", *peers, "Enrolled only", "Retrained", "Learned (wrong)"]

    def row(name: str) -> list[str]:
        case = CASES[name]
        albums = {light: album(light) for light in {case.enrolled_by, *case.seen_by}}
        outcome = run(stack.encoder.fingerprint, albums, case, args.seeds)
        pairs = [*outcome.peers[: len(peers)], outcome.before, outcome.after]
        cells = [f"{right:.1f} / {strangers:.2f}" for right, strangers in pairs]
        return [name, *cells, f"{outcome.learned:.0f} ({outcome.wrong:.1f})"]

    table(columns, map(row, args.cases), "Named correctly / strangers named, in percent")


if __name__ == "__main__":
    main()
