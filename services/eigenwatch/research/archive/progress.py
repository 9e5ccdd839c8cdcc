"""How a long job lets its caller show progress."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

ProgressReporter: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items through: it is given the items, what is being done, and how many there are."""


def untracked(items: Iterable[Any], doing: str, total: int) -> Iterable[Any]:
    return items
