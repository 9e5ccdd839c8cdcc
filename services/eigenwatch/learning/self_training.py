"""The self-training loop: Figure 1 of Roli and Marcialis (2006). The paper's form and the product's both run on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from eigenwatch.common.types import Floats

Ints: TypeAlias = NDArray[Any]
Flags: TypeAlias = NDArray[np.bool_]
UNLABELLED = -1


class Recognizer(Protocol):
    def pseudo_label(self, faces: Ints) -> tuple[Ints, Floats]:
        """For these rows, the nearest person (`UNLABELLED` for a face not to learn from) and a confidence."""


Trained = TypeVar("Trained", bound=Recognizer)


@dataclass(frozen=True)
class Round(Generic[Trained]):
    number: int
    """0 before anything is added."""
    labels: Ints
    """The person of every face so far, or `UNLABELLED`."""
    added: Ints
    """The rows that this round labelled."""
    recognizer: Trained
    """Trained on `labels`."""


def self_train(
    train: Callable[[Ints], Trained], labels: Ints, rounds: int, per_person: int = 1
) -> Iterator[Round[Trained]]:
    """Round 0, then each round until `rounds` have run or one has nothing to add."""
    recognizer = train(labels)
    yield Round(0, labels, np.empty(0, int), recognizer)
    for number in range(1, rounds + 1):
        pool = np.flatnonzero(labels == UNLABELLED)
        people, confidence = recognizer.pseudo_label(pool)
        chosen = most_confident(people, confidence, per_person)
        if not len(chosen):
            return
        labels = labels.copy()
        labels[pool[chosen]] = people[chosen]
        recognizer = train(labels)
        yield Round(number, labels, pool[chosen], recognizer)


def most_confident(people: Ints, confidence: Floats, count: int | Ints) -> Ints:
    """The positions of each person's `count` most confident faces. `count` may be given face by face."""
    order = np.lexsort((-confidence, people))
    grouped = people[order]
    place = np.arange(len(order)) - np.searchsorted(grouped, grouped)
    chosen: Ints = order[(place < np.broadcast_to(count, len(order))[order]) & (grouped != UNLABELLED)]
    return chosen
