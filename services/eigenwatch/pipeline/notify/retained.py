"""What the broker should hold for the site, kept in step with the database."""

import time

from eigenwatch.pipeline.notify.cameras import running_cameras
from eigenwatch.pipeline.notify.entities import CameraEntity, PersonEntity
from eigenwatch.pipeline.notify.last_seen import LastSeenIndex
from eigenwatch.pipeline.notify.topics import Topics
from eigenwatch.storage.camera_names import read_camera_names
from eigenwatch.storage.cameras import camera_keys
from eigenwatch.storage.database import Connection
from eigenwatch.storage.deliveries import cameras_with_strangers
from eigenwatch.storage.outbox import events_after, last_event
from eigenwatch.storage.people import all_names
from eigenwatch.storage.status import StatusCache

STRANGER_SECONDS = 15  # from a stranger's first verdict, for which "unknown visitor" stays on at least
RELOAD_SECONDS = 300  # visits expire without an event


class Retained:
    def __init__(self, topics: Topics, status_cache: StatusCache) -> None:
        self._topics, self._status_cache = topics, status_cache
        self.messages: dict[str, bytes] = {}
        self.names: dict[str, str] = {}
        self._entities: dict[PersonEntity | CameraEntity, dict[str, bytes]] = {}
        self._last_seen, self._cursor, self._reload_at = LastSeenIndex(), 0, 0.0
        self._cameras: set[str] = set()
        self._ever_listed: set[str] = set()

    def refresh(self, connection: Connection) -> dict[str, bytes]:
        """The messages that changed since the last call. Those that should go are empty."""
        names = all_names(connection)
        listed, running = camera_keys(connection), running_cameras(self._status_cache)
        self._ever_listed |= listed
        cameras = listed | (running.keys() - self._ever_listed)  # a removed camera lingers in the status cache
        self._follow(connection, cameras, is_stale=names.keys() != self.names.keys() or cameras != self._cameras)
        self.names, self._cameras = names, cameras
        strangers = cameras_with_strangers(connection, time.time(), STRANGER_SECONDS)
        entities: list[PersonEntity | CameraEntity] = []
        called = read_camera_names(connection).name_of
        for key in cameras:
            seen = self._last_seen.by_camera.get(key)
            visitor = names.get(seen.person) if seen else None
            entities.append(CameraEntity(key, called(key), running.get(key, False), key in strangers, visitor, seen))
        for id, name in names.items():
            seen = self._last_seen.by_person.get(id)
            entities.append(PersonEntity(id, name, seen and seen._replace(camera=called(seen.camera))))
        return self._become(entities)

    def _follow(self, connection: Connection, cameras: set[str], *, is_stale: bool) -> None:
        if is_stale or time.monotonic() >= self._reload_at:
            self._cursor, self._reload_at = last_event(connection), time.monotonic() + RELOAD_SECONDS
            self._last_seen.reload(connection, cameras)
        while events := events_after(connection, self._cursor, 5000):
            self._last_seen.update(connection, {event.visit for event in events if event.visit}, cameras)
            self._cursor = events[-1].id

    def _become(self, entities: list[PersonEntity | CameraEntity]) -> dict[str, bytes]:
        before, self._entities = self._entities, {}
        fresh: dict[str, bytes] = {}
        for entity in entities:
            if (messages := before.pop(entity, None)) is None:
                fresh |= (messages := entity.messages(self._topics))
            self._entities[entity] = messages
        gone = {topic: b"" for messages in before.values() for topic in messages if topic not in fresh}
        changed = {topic: payload for topic, payload in fresh.items() if self.messages.get(topic) != payload}
        self.messages |= changed
        for topic in gone:
            del self.messages[topic]
        return gone | changed
