"""Open-set naming from one photo a person, before and after a retrain, beside two fixed cosine thresholds.

    python -m benchmarks.naming FACES [WEIGHTS] [--seeds N] [--cases NAME...]

FACES holds a folder per person, such as LFW. Without WEIGHTS it runs on the built-in stack.
Half of each enrolled person's other photos are unlabelled traffic, and half are the test. So are those of the
regulars, who are not enrolled. Everybody else is a stranger who is seen once, in the test.
In the camera cases each photo becomes a visit: five crops of an approaching face, tagged with a camera.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import parser_for, table
from eigenwatch.common.codec import Picture
from eigenwatch.common.parallel import in_parallel
from eigenwatch.common.types import Embedding
from eigenwatch.learning.evidence import Sample, UnlabelledVisit
from eigenwatch.learning.model import Model, build_model
from eigenwatch.learning.retraining import retrain
from eigenwatch.vision.faces import Face, find_faces
from eigenwatch.vision.features import embed, embed_portrait, unit
from eigenwatch.vision.photos import photo_files, read_photo
from eigenwatch.vision.quality import flaw, quality
from eigenwatch.vision.stack import Stack, built_in_stack, neural_stack

RATE = 0.003
PEERS = {"OpenCV": 0.363, "Frigate": 0.41}
NIGHT_SCALE = 0.385  # makes an LFW face about 36 px wide
LFW_WIDTH = 94  # of a face, in pixels
Album = Mapping[str, Sequence[Sequence[Embedding]]]
"""For each photo of each person its usable embeddings, the best first."""
FEWEST_PHOTOS = 10  # of somebody who may be enrolled


@dataclass(frozen=True)
class Case:
    enrolled_by: str = "day portrait"
    seen_by: tuple[str, ...] = ("day",)
    people: int = 79
    regulars: int = 200
    only_strangers: bool = False


CASES = {
    "day": Case(),
    "day, 10 people": Case(people=10),
    "day, 1 person": Case(people=1),
    "night": Case(seen_by=("night",)),
    "night, enrolled at night": Case("night portrait", ("night",)),
    "day and night": Case(seen_by=("day", "night")),
    "household": Case(people=3, regulars=2),
    "household at night": Case(seen_by=("night",), people=3, regulars=2),
    "only strangers pass": Case(only_strangers=True),
    "camera": Case(seen_by=("camera",)),
    "camera, 20 people": Case(seen_by=("camera",), people=20, regulars=10),
    "camera, 5 people": Case(seen_by=("camera",), people=5, regulars=2),
}


def at_night(pixels: np.ndarray, seed: int) -> np.ndarray:
    grey = cv2.cvtColor(_shrunk(pixels, NIGHT_SCALE), cv2.COLOR_BGR2GRAY)
    return _noisy(0.7 * cv2.GaussianBlur(grey, (0, 0), 0.8), np.random.default_rng(seed), noise=4, jpeg=50)


def approaching(pixels: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Five frames, in the nearest of which the face is 35 to 70 px wide."""
    random = np.random.default_rng(seed)
    nearest = random.uniform(35, 70)
    for share in (1, 0.92, 0.84, 0.76, 0.68):
        blurred = cv2.GaussianBlur(_shrunk(pixels, share * nearest / LFW_WIDTH), (0, 0), random.uniform(0.4, 0.9))
        yield _noisy(0.8 * blurred, random, noise=3, jpeg=60)


def _shrunk(pixels: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _noisy(pixels: np.ndarray, random: np.random.Generator, noise: float, jpeg: int) -> np.ndarray:
    noisy = cv2.convertScaleAbs(pixels + random.normal(0, noise, pixels.shape))
    return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, jpeg])[1], cv2.IMREAD_COLOR)


def central_face(stack: Stack, pixels: np.ndarray) -> Face | None:
    centre = np.array(pixels.shape[1::-1]) / 2
    faces = find_faces(stack.detector, pixels)
    face = min(faces, key=lambda f: np.hypot(*(np.add(f.box[:2], np.divide(f.box[2:], 2)) - centre)), default=None)
    return face if face and not flaw(face.traits) else None


def central_embedding(stack: Stack, pixels: np.ndarray, camera: str = "") -> Embedding | None:
    face = central_face(stack, pixels)
    return face and embed(stack.encoder, Picture(face.crop), face.traits, camera)


def encode(stack: Stack, files: Sequence[Path], light: str) -> Album:
    """`light` is `day`, `night`, `camera`, or `day portrait` or `night portrait` for photos as they are enrolled."""
    counts = Counter(file.parent.name for file in files)

    def embeddings(index: int) -> list[Embedding]:
        pixels = read_photo(files[index]).pixels
        if light.endswith("portrait"):
            if counts[files[index].parent.name] < FEWEST_PHOTOS:
                return []
            face = central_face(stack, at_night(pixels, index) if light == "night portrait" else pixels)
            return [embed_portrait(stack.encoder, Picture(face.crop), face.traits)] if face else []
        if light == "camera":
            found = [central_embedding(stack, frame, "door") for frame in approaching(pixels, index)]
        else:
            found = [central_embedding(stack, at_night(pixels, index) if light == "night" else pixels)]
        return sorted(filter(None, found), key=lambda embedding: -quality(embedding.traits))

    album = defaultdict(list)
    for file, found in zip(files, in_parallel(embeddings, range(len(files))), strict=True):
        album[file.parent.name].append(found)
    return dict(album)


class Split:
    """No photo is used twice."""

    def __init__(self, albums: Mapping[str, Album], case: Case, seed: int) -> None:
        random, portraits = np.random.default_rng(seed), albums[case.enrolled_by]
        order = {str(name): random.permutation(len(portraits[name])) for name in random.permutation(list(portraits))}
        people = [name for name, photos in order.items() if portraits[name][photos[0]]]
        people = people[: case.people]
        regulars = [name for name, photos in order.items() if len(photos) >= 4 and name not in people][: case.regulars]
        self.samples = [Sample(name, name, portraits[name][order[name][0]][0], "enrolled") for name in people]
        self.traffic: list[UnlabelledVisit] = []
        self.truth: dict[str, str] = {}
        self.test: list[tuple[Sequence[Embedding], str | None]] = []
        for name, shuffled in order.items():
            photos = shuffled[1:] if name in people else shuffled[: 10 if name in regulars else 1]
            for place, photo in enumerate(photos):
                face = albums[random.choice(case.seen_by)][name][photo]
                if place >= len(photos) // 2:
                    self.test.append((face, name if name in people else None))
                elif face and not (case.only_strangers and name in people):
                    self.traffic.append(UnlabelledVisit(f"{name} {photo}", face))
                    self.truth[f"{name} {photo}"] = name

    def rates(self, model: Model) -> tuple[float, float]:
        """The percentage of enrolled people's faces named correctly, and of strangers' faces named.

        A stranger on a camera also counts as named if the early verdict on the farthest crop names them.
        """
        faces = [(face, person) for face, person in self.test if face]
        names = [match.person for match in model.judge_all([face for face, _ in faces])]
        filmed = {row: face for row, (face, person) in enumerate(faces) if face[0].camera and not person}
        farthest = [[min(face, key=lambda embedding: embedding.traits.width)] for face in filmed.values()]
        for row, match in zip(filmed, model.judge_all(farthest, early=True), strict=True):
            names[row] = names[row] or match.person
        return self._rates(names)

    def fixed_rates(self, cosine: float) -> tuple[float, float]:
        templates = np.array([sample.embedding.vector for sample in self.samples])
        means = np.array([unit(sum(embedding.vector for embedding in face)) for face, _ in self.test if face])
        scores = means @ templates.T
        return self._rates(self.samples[row.argmax()].person if row.max() >= cosine else None for row in scores)

    def wrongly_learned(self, learned: Sequence[Sample]) -> int:
        return sum(self.truth[sample.id] != sample.person for sample in learned)

    def _rates(self, answers: Iterable[str | None]) -> tuple[float, float]:
        answer = iter(answers)
        said = [(next(answer) if face else None, person) for face, person in self.test]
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
