"""Where each person was last seen, and who last came to each camera."""

import time
from collections.abc import Collection, Iterable

from eigenwatch.pipeline.notify.arrivals import LAG
from eigenwatch.storage.database import Connection
from eigenwatch.storage.last_seen import LastSeen, latest_visits, named_among


class LastSeenIndex:
    """An entry is replaced only by a later visit, unless the visit behind one is erased or loses its name."""

    def __init__(self) -> None:
        self.by_person: dict[str, LastSeen] = {}
        self.by_camera: dict[str, LastSeen] = {}

    def reload(self, connection: Connection, cameras: Collection[str]) -> None:
        ids = latest_visits(connection, cameras, _horizon()) | {each.id for each in self._shown()}
        found = list(named_among(connection, ids, _horizon()))
        self.by_person, self.by_camera = {}, {}
        self._note(found)

    def update(self, connection: Connection, changed: Collection[str], cameras: Collection[str]) -> None:
        """`changed` are ids of visits."""
        found = {seen.id: seen for seen in named_among(connection, changed, _horizon())}
        still = {(seen.id, seen.person) for seen in found.values()}
        is_undone = any(each.id in changed and (each.id, each.person) not in still for each in self._shown())
        if is_undone or any(each.start > _horizon() for each in self._shown()):  # the clock was set back
            self.reload(connection, cameras)
        self._note(found.values())

    def _shown(self) -> list[LastSeen]:
        return [*self.by_person.values(), *self.by_camera.values()]

    def _note(self, last_seen: Iterable[LastSeen]) -> None:
        for new in last_seen:
            if (old := self.by_person.get(new.person)) is None or (new.end, new.id) >= (old.end, old.id):
                self.by_person[new.person] = new
            # By start, or two people who stand there together would take turns.
            if (old := self.by_camera.get(new.camera)) is None or (new.start, new.id) >= (old.start, old.id):
                self.by_camera[new.camera] = new


def _horizon() -> float:
    """Later visits are left out: a recording that is dated in the future would hide every real visit until then."""
    return time.time() + LAG
