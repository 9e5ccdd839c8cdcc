"""A site's MQTT topics. They are made of ids, never of names."""

import contextlib
import re
import secrets
from dataclasses import dataclass

import msgspec

from eigenwatch.common.names import derived_id
from eigenwatch.settings.notify import Mqtt
from eigenwatch.storage.database import Database
from eigenwatch.storage.state import get_state, set_state

SITE, FILTERS = "mqtt_site", "mqtt_filters"
ONLINE, OFFLINE = b"online", b"offline"


@dataclass(frozen=True)
class Topics:
    settings: Mqtt
    site: str
    filters: tuple[str, ...] = ()
    """Everywhere that this site may have left a retained message, under earlier prefixes too."""

    @property
    def base(self) -> str:
        return f"{self.settings.prefix}/{self.site}"

    @property
    def node(self) -> str:
        return f"eigenwatch_{self.site}"

    @property
    def status(self) -> str:
        return f"{self.base}/status"

    @property
    def marker(self) -> str:
        return f"{self.base}/check"

    def person(self, id: str) -> str:
        return f"{self.base}/person/{id}"

    def camera_id(self, name: str) -> str:
        return derived_id(self.site, name)[:12]

    def camera(self, name: str, leaf: str) -> str:
        return f"{self.base}/camera/{self.camera_id(name)}/{leaf}"

    def config(self, component: str, entity: str) -> str:
        return f"{self.settings.discovery_prefix}/{component}/{self.node}/{entity}/config"

    def last_seen_config(self, person: str) -> str:
        return self.config("sensor", f"person_{person}")

    def of_person(self, id: str) -> list[str]:
        return [self.person(id), *[self.last_seen_config(id)] * self.settings.discovery]

    def is_of_a_camera(self, topic: str) -> bool:
        return topic.startswith(f"{self.base}/camera/") or f"/{self.node}/camera_" in topic


def site_topics(database: Database, settings: Mqtt) -> Topics:
    """The site gets its id when it first needs one."""
    with database.write() as connection:
        topics = Topics(settings, get_state(connection, SITE) or secrets.token_hex(4))
        before = get_state(connection, FILTERS, [])
        now = [f"{topics.base}/#", *[topics.config("+", "+")] * settings.discovery]
        if (filters := list(dict.fromkeys(now + before))[:20]) != before:
            set_state(connection, SITE, topics.site)
            set_state(connection, FILTERS, filters)
    return Topics(settings, topics.site, tuple(filters))


class _About(msgspec.Struct):
    person_id: str | None = None


def person_in(topic: str, payload: bytes) -> str | None:
    """The id of the person whose name a retained message holds."""
    if found := re.search(r"/person[/_](\w+)(?:/config)?$", topic):
        return found[1]
    with contextlib.suppress(msgspec.DecodeError):
        return msgspec.json.decode(payload, type=_About).person_id
    return None
