"""The record service."""

import time
from collections import deque

from eigenwatch.common import metrics
from eigenwatch.messages import Message, Visit
from eigenwatch.storage.database import Database
from eigenwatch.storage.visit_writer import VisitWriter


class Record:
    def __init__(self, database: Database, keep_unknown: bool) -> None:
        self._database, self._keep_unknown = database, keep_unknown
        self._latencies: deque[float] = deque(maxlen=200)

    def handle(self, visit: Visit) -> list[Message]:
        with self._database.write() as connection:
            is_news = VisitWriter(connection, self._keep_unknown).record(visit)
        if is_news and visit.ended:
            metrics.VISITS.labels(visit.camera, visit.judgement.verdict).inc()
        elif is_news:  # an ending is known only after waiting for the face to come back
            self._latencies.append(latency := max(0, time.time() - visit.end))
            metrics.LATENCY.observe(latency)
        return []

    def latency(self) -> float | None:
        """The 95th percentile of recent visits."""
        recent = sorted(self._latencies.copy())
        return recent[int(0.95 * len(recent))] if recent else None
