"""The retained messages that stand for a person or a camera, with their Home Assistant discovery entries."""

from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from msgspec.json import encode

from eigenwatch.pipeline.notify.payload import EVENT_TYPES
from eigenwatch.pipeline.notify.topics import OFFLINE, ONLINE, Topics
from eigenwatch.storage.last_seen import LastSeen
from eigenwatch.storage.visits import iso_time


class PersonEntity(NamedTuple):
    id: str
    name: str
    seen: LastSeen | None

    def messages(self, topics: Topics) -> dict[str, bytes]:
        seen, topic = self.seen, topics.person(self.id)
        state = {"person": self.name, "person_id": self.id, **_where(seen), "last_seen": seen and iso_time(seen.end)}
        config = _config(topics, f"person_{self.id}", f"{self.name} last seen", topic) | _from_json(topic, "last_seen")
        config |= {"device_class": "timestamp", "device": _site_device(topics)}
        discovery = {topics.last_seen_config(self.id): encode(config)} if topics.settings.discovery else {}
        return discovery | {topic: encode(state)}


class CameraEntity(NamedTuple):
    key: str
    name: str
    is_up: bool
    has_stranger: bool
    visitor: str | None
    seen: LastSeen | None

    def messages(self, topics: Topics) -> dict[str, bytes]:
        seen = self.seen if self.visitor else None
        visitor = {"person": self.visitor, "person_id": seen and seen.person, **_where(seen)}
        states = {
            "availability": ONLINE if self.is_up else OFFLINE,
            "visitor": encode(visitor | {"camera": self.name, "time": seen and iso_time(seen.start)}),
            "unknown": b"ON" if self.has_stranger else b"OFF",
        }
        discovery = self._discovery(topics) if topics.settings.discovery else {}
        return discovery | {topics.camera(self.key, leaf): state for leaf, state in states.items()}

    def _discovery(self, topics: Topics) -> dict[str, bytes]:
        id = f"camera_{topics.camera_id(self.key)}"
        device = {"identifiers": [f"{topics.node}_{id}"], "name": self.name, "model": "Eigenwatch camera"}
        # A camera that is down cannot say that nobody is there.
        while_up = [{"topic": topics.status}, {"topic": topics.camera(self.key, "availability")}]
        visitor = _from_json(topics.camera(self.key, "visitor"), "person") | {"icon": "mdi:face-recognition"}
        unknown = {"device_class": "occupancy", "availability": while_up, "availability_mode": "all"}
        connected = {"device_class": "connectivity", "payload_on": "online", "payload_off": "offline"}
        entities: list[tuple[str, str, str, dict[str, Any]]] = [
            ("sensor", "visitor", "Last visitor", visitor),
            ("binary_sensor", "unknown", "Unknown visitor", unknown),
            ("binary_sensor", "availability", "Connected", connected | {"entity_category": "diagnostic"}),
            ("event", "arrival", "Arrival", {"event_types": EVENT_TYPES}),
        ]
        return {
            topics.config(component, f"{id}_{leaf}"): encode(
                _config(topics, f"{id}_{leaf}", name, topics.camera(self.key, leaf)) | {"device": device} | options
            )
            for component, leaf, name, options in entities
        }


def _where(seen: LastSeen | None) -> dict[str, str | None]:
    return {"camera": seen.camera if seen else None, "visit": seen.id if seen else None}


def _config(topics: Topics, entity: str, name: str, state_topic: str) -> dict[str, Any]:
    return {
        "name": name,
        "unique_id": f"{topics.node}_{entity}",
        "state_topic": state_topic,
        "availability": [{"topic": topics.status}],
        "origin": _origin(),
    }


def _from_json(topic: str, key: str) -> dict[str, Any]:
    """A null renders as "None", which Home Assistant shows as unknown."""
    return {"value_template": f"{{{{ value_json.{key} }}}}", "json_attributes_topic": topic}


def _site_device(topics: Topics) -> dict[str, Any]:
    return {"identifiers": [topics.node], "name": "Eigenwatch", "model": f"Eigenwatch site {topics.site}"}


@cache
def _origin() -> dict[str, str]:
    return {"name": "Eigenwatch", "sw_version": version("eigenwatch")}
