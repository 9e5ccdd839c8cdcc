"""Using every core on a stream of work."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, in order, on threads. Unlike `Executor.map` it reads ahead only a little."""
    with ThreadPoolExecutor(CORES + 1) as pool:  # one is usually waiting for the interpreter
        ahead: deque[Future[Result]] = deque()
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 4 * CORES:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
