"""Following visits as they are stored."""

from eigenwatch.storage.database import Database
from eigenwatch.storage.outbox import events_after, last_event
from eigenwatch.storage.visits import StoredVisit, visits_by_id


class VisitWatch:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.read() as connection:
            self._seen = last_event(connection)

    def news(self) -> list[StoredVisit]:
        """The visits that arrived or changed since the last call, as they are now."""
        changed: list[StoredVisit] = []
        with self._database.read() as connection:
            while events := events_after(connection, self._seen):
                self._seen = events[-1].id
                changed += reversed(visits_by_id(connection, {event.visit for event in events if event.visit}))
        return changed
