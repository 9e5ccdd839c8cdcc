"""Time and memory of retraining, enrolling and matching on large sites, with synthetic face vectors.

python -m benchmarks.retrain_scale [--people 1000] [--visits 50000] [--gallery 10000]
"""

import resource
import statistics
import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.measure import parser_for, table
from eigenwatch.common.types import Embedding, Traits
from eigenwatch.learning.evidence import Sample, UnlabelledVisit
from eigenwatch.learning.model import build_model
from eigenwatch.learning.retraining import retrain

ENCODER, DIMENSIONS, RATE = "neural:synthetic", 128, 0.003
CLEAR = Traits(width=110, sharpness=0.5, brightness=120, turn=0.1, grey=False, confidence=0.9)
NIGHT = Traits(width=40, sharpness=0.28, brightness=80, turn=0.1, grey=True, confidence=0.9)


class Crowd:
    """Vectors that score as a face network's do: 0.65 within a person, and 0.15 between two people at night."""

    def __init__(self, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        self._scales = np.linspace(1.4, 0.6, DIMENSIONS, dtype=np.float32)
        self._darkness = self.person()
        self._count = 0

    def person(self) -> np.ndarray:
        return unit(self._scales * self._random.standard_normal(DIMENSIONS, np.float32))

    def embedding(self, person: np.ndarray, camera: str = "", *, night: bool = False, noise: float = 0.73) -> Embedding:
        vector = person + noise * self.person()
        if night:
            vector += 1.1 * self.person() + 0.7 * self._darkness
        return Embedding(unit(vector), NIGHT if night else CLEAR, camera)

    def visit(self, person: np.ndarray, camera: str = "door", *, night: bool = False) -> UnlabelledVisit:
        """Three embeddings, which share most of their difference from the person."""
        first = self.embedding(person, camera, night=night)
        later = [Embedding(unit(first.vector + 0.4 * self.person()), first.traits, camera) for _ in range(2)]
        self._count += 1
        return UnlabelledVisit(f"visit {self._count}", [first, *later])

    def enrol(self, people: list[np.ndarray]) -> list[Sample]:
        return [
            Sample(f"photo {n}", f"person {n}", self.embedding(person), "enrolled") for n, person in enumerate(people)
        ]


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def retraining(people: int, visits: int) -> tuple[float, ...]:
    """Eight cameras, two of them at night. Two visits in three are by enrolled people."""
    crowd = Crowd()
    known = [crowd.person() for _ in range(people)]
    samples = crowd.enrol(known)
    cameras = np.random.default_rng(0).integers(8, size=visits)
    traffic = [
        crowd.visit(known[n // 3 % people] if n % 3 else crowd.person(), f"camera {camera}", night=camera < 2)
        for n, camera in enumerate(cameras)
    ]
    model, seconds = build_model(ENCODER, samples, RATE, {}), []
    learned: list[Sample] = []
    for _ in range(2):
        start = time.perf_counter()
        candidate = retrain(model, samples + learned, traffic, RATE)
        seconds.append(time.perf_counter() - start)
        model, learned = candidate.model, candidate.learned
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return people, visits, len(learned), *seconds, peak


def matching(people: int, learned_each: int) -> tuple[float, ...]:
    crowd = Crowd()
    known = [crowd.person() for _ in range(people)]
    samples = crowd.enrol(known) + [
        Sample(f"visit {n}", f"person {n % people}", crowd.embedding(known[n % people], "door"), "learned")
        for n in range(people * learned_each)
    ]
    start = time.perf_counter()
    model = build_model(ENCODER, samples, RATE, {})
    building, embeddings = time.perf_counter() - start, crowd.visit(known[0]).embeddings
    judging = statistics.median(timeit.repeat(lambda: model.judge(embeddings), number=1, repeat=500))
    return people, people * learned_each, building, 1000 * judging


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--people", type=int, default=1000)
    parser.add_argument("--visits", type=int, default=50_000)
    parser.add_argument("--gallery", type=int, default=10_000, help="people, for enrolling and matching")
    args = parser.parse_args()
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as process:  # so that each size has a peak of its own
        rows = process.map(retraining, (max(1, args.people // 10), args.people), (args.visits // 10, args.visits))
        table(("People", "Buffered visits", "Learned", "First retrain, s", "Second, s", "Peak MB"), rows)
    rows = (matching(args.gallery, learned_each) for learned_each in (0, 3))
    table(("People", "Learned samples", "Building a model, s", "Judging a visit, ms"), rows)


if __name__ == "__main__":
    main()
