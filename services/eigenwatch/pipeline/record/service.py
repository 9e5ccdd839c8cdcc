"""The record service."""

import time
from collections import deque

from eigenwatch.actions.visit_writer import VisitWriter
from eigenwatch.common import metrics
from eigenwatch.common.retrying import Retries
from eigenwatch.messages import Message, Visit
from eigenwatch.storage.buffer import Buffer, BufferEntry
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.embeddings import delete_embeddings, save_embeddings
from eigenwatch.storage.visits import StoredVisit, visits_by_id

LONGEST_PAUSE = 10  # seconds without buffering, since each failed attempt holds recording up


class Record:
    def __init__(self, database: Database, buffer: Buffer | None, keep_unknown: bool) -> None:
        self._database, self._buffer, self._keep_unknown = database, buffer, keep_unknown
        self._latencies: deque[float] = deque(maxlen=200)
        self._buffering, self._buffer_down_until = Retries("buffering", LONGEST_PAUSE), 0.0

    def handle(self, visit: Visit) -> list[Message]:
        with self._database.write() as connection:
            is_news = VisitWriter(connection, self._keep_unknown).record(visit)
            stored = {each.id: each for each in visits_by_id(connection, [visit.id, *visit.beside])}
            if is_news and visit.id in stored:
                _keep_embedding(connection, visit, stored[visit.id])
        if is_news and visit.ended:
            metrics.VISITS.labels(visit.camera, visit.judgement.verdict).inc()
        elif is_news:  # an ending is known only after waiting for the face to come back
            self._latencies.append(latency := max(0, time.time() - visit.end))
            metrics.LATENCY.observe(latency)
        # Even if it is no news: the last attempt may have died between the two stores.
        if self._buffer and visit.ended and visit.embeddings and not self._try_to_buffer(self._buffer, visit, stored):
            metrics.UNBUFFERED.inc()
        return []

    def latency(self) -> float | None:
        """The 95th percentile of recent visits."""
        recent = sorted(self._latencies.copy())
        return recent[int(0.95 * len(recent))] if recent else None

    def _try_to_buffer(self, buffer: Buffer, visit: Visit, stored: dict[str, StoredVisit]) -> bool:
        """The buffer holds a face only if its visit is stored. Recording never waits for it."""
        if time.monotonic() < self._buffer_down_until:
            return False
        with self._buffering.attempt():
            if visit.id in stored:
                buffer.put([(_entry(visit, stored[visit.id]), visit.crop.picture.jpeg)])
            # Where only the named are kept, a visit that this one outranked has been deleted.
            outranked = set() if self._keep_unknown else {visit.id, *visit.beside} - stored.keys()
            buffer.remove({*visit.joined, *outranked})
        self._buffer_down_until = time.monotonic() + self._buffering.pause
        return not self._buffering.problem


def _keep_embedding(connection: Connection, visit: Visit, settled: StoredVisit) -> None:
    """Forgetting finds a person's unnamed visits by it."""
    if visit.embeddings and not settled.person:
        save_embeddings(connection, visit.encoder, {visit.id: visit.embeddings[0]})
    elif settled.revision > 1:
        delete_embeddings(connection, [visit.id])


def _entry(visit: Visit, settled: StoredVisit) -> BufferEntry:
    return BufferEntry(
        id=visit.id,
        encoder=visit.encoder,
        embeddings=visit.embeddings,
        time=visit.start,
        stored=time.time(),
        moving=visit.moving,
        beside=visit.beside,
        model=visit.judgement.model,
        person=settled.person,
        nearest=settled.nearest,
    )
