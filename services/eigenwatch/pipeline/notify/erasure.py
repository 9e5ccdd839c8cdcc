"""Taking people who are no longer enrolled off the broker."""

from collections.abc import Collection, Mapping

from eigenwatch.common.errors import UnavailableError
from eigenwatch.pipeline.notify.broker import MqttBroker
from eigenwatch.pipeline.notify.retained import Retained
from eigenwatch.pipeline.notify.topics import Topics, person_in
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.status import StatusCache
from eigenwatch.storage.tombstones import latest_people

RECENTLY_BURIED = 1000


def traces(found: Mapping[str, bytes], enrolled: Collection[str]) -> list[str]:
    """The topics whose message is about somebody who was forgotten or merged."""
    return [topic for topic, payload in found.items() if (id := person_in(topic, payload)) and id not in enrolled]


def buried_topics(connection: Connection, topics: Topics) -> list[str]:
    """Cleared even if unlisted: a broker under load may leave messages out when it lists what it retains."""
    return [topic for id in latest_people(connection, RECENTLY_BURIED) for topic in topics.of_person(id)]


def erase_traces(broker: MqttBroker, database: Database, status_cache: StatusCache, topics: Topics) -> int:
    """Returns how many it found. It looks again afterwards, since a broker may refuse a write in silence."""
    wanted, seen = Retained(topics, status_cache), set[str]()
    for attempt in range(3):
        found = broker.retained(topics.filters, topics.marker)
        with database.read() as connection:
            wanted.refresh(connection)
            left = traces(found, wanted.names)
            stale = left if attempt else dict.fromkeys(left + buried_topics(connection, topics))
        if attempt and not left:
            return len(seen)
        seen.update(left)
        broker.send([(topic, wanted.messages.get(topic, b"")) for topic in stale], retain=True)
    raise UnavailableError(f"the MQTT broker still holds {left[0]}; this user must be allowed to write there")
