"""Which arrivals a webhook wants. Its settings give names, which can be mistyped, and can change."""

import difflib
from collections.abc import Collection, Iterable, Iterator, Sequence

from eigenwatch.common.names import derived_id
from eigenwatch.settings.notify import Webhook
from eigenwatch.storage.camera_names import CameraNames, read_camera_names
from eigenwatch.storage.database import Connection, Database
from eigenwatch.storage.deliveries import Arrival
from eigenwatch.storage.people import all_names, ids_by_key, names_of
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.tombstones import buried

MEANT = "webhook_people"


def people_meant(connection: Connection, webhooks: Sequence[Webhook]) -> dict[str, str]:
    """For each entry of a `people` filter, whoever has that name or id, or failing that whoever last had it."""
    entries = {entry.casefold() for webhook in webhooks for entry in webhook.people or ()}
    remembered = get_state(connection, MEANT, {}) if entries else {}
    before = {entry: id for entry in entries if (id := remembered.get(derived_id(entry)))}
    successors = buried(connection, before.values())
    meant = {entry: now for entry, id in before.items() if (now := successors.get(id, id))}
    return meant | {id: id for id in names_of(connection, entries)} | ids_by_key(connection, entries)


def remember_people(database: Database, webhooks: Sequence[Webhook]) -> None:
    """So that a filter follows a person through a rename or a merge. No name is stored."""
    with database.read() as connection:
        meant = {derived_id(entry): id for entry, id in people_meant(connection, webhooks).items()}
        if meant == get_state(connection, MEANT, {}):
            return
    with database.write() as connection:
        set_state(connection, MEANT, meant)


def wants(webhook: Webhook, arrival: Arrival, meant: dict[str, str], names: CameraNames) -> bool:
    if webhook.cameras and _folded(names.answers_to(arrival.camera)).isdisjoint(_folded(webhook.cameras)):
        return False
    if arrival.person is None:
        return webhook.wants_unknown
    return webhook.people is None or any(meant.get(entry.casefold()) == arrival.person for entry in webhook.people)


def mistakes(
    connection: Connection, webhook: Webhook, cameras: Collection[str], *, keep_unknown: bool, suggest: bool = False
) -> Iterator[str]:
    """Each part of a filter that matches nothing. Without `suggest` the text holds no name, and so may be logged."""
    meant, camera_names = people_meant(connection, [webhook]), read_camera_names(connection)
    known = _folded(name for key in cameras for name in camera_names.answers_to(key))
    names = list(all_names(connection).values()) if suggest else []
    for place, entry in enumerate(webhook.people or (), 1):
        if entry.casefold() not in meant:
            yield f"people[{place}] is nobody who is enrolled{_suggestion(entry, names)}"
    for place, entry in enumerate(webhook.cameras or (), 1):
        if entry.casefold() not in known:
            advice = _suggestion(entry, [*map(camera_names.name_of, cameras)])
            yield f"cameras[{place}] is none of the site's cameras{advice}"
    if not keep_unknown and (webhook.unknown or webhook.people == []):
        yield "it asks for strangers, but with keep.unknown_people = false there is no record of them"


def _folded(names: Iterable[str]) -> set[str]:
    return set(map(str.casefold, names))


def _suggestion(entry: str, names: Collection[str]) -> str:
    return "".join(f" (did you mean {near!r}?)" for near in difflib.get_close_matches(entry, names, 1))
