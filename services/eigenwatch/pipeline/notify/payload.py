"""An arrival as webhooks and MQTT carry it. Names are looked up as it is sent, and never stored."""

from typing import Any

from eigenwatch.common.names import derived_id
from eigenwatch.storage.database import Connection
from eigenwatch.storage.deliveries import Arrival
from eigenwatch.storage.tombstones import buried
from eigenwatch.storage.visits import iso_time, visits_by_id

EVENT_TYPES = ("named", "unknown")


def describe(connection: Connection, arrival: Arrival) -> dict[str, Any] | None:
    """None if it is no longer true: the visit has been erased, or has another verdict."""
    successors = buried(connection, filter(None, [arrival.person]))
    person = arrival.person and (successors.get(arrival.person, arrival.person) or "forgotten")
    found = visits_by_id(connection, [arrival.visit])
    if not found or (visit := found[0]).person != person or not (person or visit.stranger):
        return None
    return {
        "id": derived_id(arrival.visit, arrival.person),
        "event_type": visit.verdict,
        "stranger": visit.stranger,
        "time": iso_time(visit.start),
        "camera": visit.camera,
        "person": visit.name,
        "person_id": visit.person,
        "visit": visit.id,
        "score": round(visit.score, 2),
    }
