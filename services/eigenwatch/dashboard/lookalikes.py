"""Which of the visits under review show the same face."""

import contextlib
import threading
import time
from collections.abc import Iterator, Sequence

import numpy as np

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.current_model import require_model
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.learning.model import Model
from eigenwatch.storage.buffer import BufferEntry

PATIENCE = 0.03  # seconds for which a request waits for fresh groups
REST = 5  # times as long as grouping took, so that an open page cannot keep a core busy
LIFETIME = 5  # seconds; a visit can be stored before its face is in the buffer
NEIGHBOURS = 16


class Lookalikes:
    """Groups on a thread of its own, since reading a full buffer takes seconds. It keeps only ids."""

    def __init__(self, context: SiteContext) -> None:
        self._context = context
        self._leaders: dict[str, str] = {}
        self._worker: threading.Thread | None = None
        self._resting_until = 0.0
        self._starting = threading.Lock()

    def leaders(self, ids: Sequence[str]) -> dict[str, str]:
        """For each visit grouped so far, the id that its group goes by."""
        with self._starting:
            is_idle = not (self._worker and self._worker.is_alive()) and time.monotonic() >= self._resting_until
            is_stale = time.monotonic() > self._resting_until + LIFETIME or not self._leaders.keys() >= set(ids)
            if ids and is_idle and is_stale:
                self._worker = threading.Thread(target=self._regroup, args=[ids], name="grouping", daemon=True)
                self._worker.start()
                self._worker.join(PATIENCE)
        return self._leaders

    def _regroup(self, ids: Sequence[str]) -> None:
        began, leaders = time.monotonic(), {id: id for id in ids}
        with contextlib.suppress(EigenwatchError):  # the next request tries again
            with self._context.database.read() as connection:
                model = require_model(connection, self._context.settings.false_name_rate).model
            entries = [e for e in self._context.buffer.entries() if e.id in leaders and e.encoder == model.encoder]
            for group in groups(model, entries):
                leaders |= dict.fromkeys(group, group[0])
            self._leaders = leaders
        self._resting_until = time.monotonic() + REST * (time.monotonic() - began)


def groups(model: Model, entries: Sequence[BufferEntry]) -> Iterator[list[str]]:
    """Each face in a group matches the first, so no chain of resemblances joins two people."""
    if not entries:
        return
    embeddings = [entry.embeddings[0] for entry in entries]
    vectors = np.array([embedding.vector for embedding in embeddings])
    similarity = vectors @ vectors.T
    is_free = np.ones(len(entries), bool)
    for leader in np.argsort([-embedding.traits.width for embedding in embeddings], kind="stable"):
        if not is_free[leader]:
            continue
        is_free[leader] = False
        group, others = [entries[leader]], np.flatnonzero(is_free)
        others = others[np.argsort(-similarity[leader, others])]
        for start in range(0, len(others), NEIGHBOURS):  # the model is asked only while the nearest still match
            nearest = others[start : start + NEIGHBOURS]
            same = nearest[model.same_person(embeddings[leader], [embeddings[index] for index in nearest])]
            if not len(same):
                break
            for index in same:
                if not any(_shared_a_frame(entries[index], member) for member in group):
                    is_free[index] = False
                    group.append(entries[index])
        yield [entry.id for entry in group]


def _shared_a_frame(one: BufferEntry, other: BufferEntry) -> bool:
    return one.id in other.beside or other.id in one.beside
