"""What notify has announced, and what it still has to post. Rows hold ids, and go when their visit does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import Boolean, Column, Connection, Double, ForeignKey, Index, Integer, Table, Text, func, or_, select

from eigenwatch.storage.database import Database, batches
from eigenwatch.storage.tables import Serial, cameras, metadata, required, visits
from eigenwatch.storage.tombstones import buried

LONGEST_RETRY = 60  # seconds between two attempts at one post
MOST_WAITING = 10_000  # for each webhook

announcements = Table(
    "announcements",
    metadata,
    Column("id", Serial, primary_key=True),
    required("visit", Text, ForeignKey("visits.id", ondelete="CASCADE"), index=True),
    Column("person", Text),
    required("at", Double),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Text, primary_key=True),
    required("webhook", Text),
    required("visit", Text, ForeignKey("visits.id", ondelete="CASCADE"), index=True),
    Column("person", Text),
    required("camera", Text),
    required("listed", Boolean),  # the camera was in the database, and not only on `run`'s command line
    required("at", Double),
    required("attempts", Integer),
    Column("due", Double),  # none once it is over; the row stays for the cool-down
    Index("deliveries_by_due", "webhook", "due"),
    Index("deliveries_by_subject", "webhook", "camera", "person", "at"),
)
_CAMERA_REMOVED = deliveries.c.listed & deliveries.c.camera.not_in(select(cameras.c.name))


@dataclass(frozen=True)
class Arrival:
    visit: str
    person: str | None
    """None for a stranger."""
    camera: str
    at: float


@dataclass(frozen=True)
class Delivery:
    id: str
    arrival: Arrival
    attempts: int
    camera_is_removed: bool


def announced(connection: Connection, visit: str) -> set[str | None]:
    """Whom this visit has been announced as, allowing for merges."""
    people = set(connection.scalars(select(announcements.c.person).where(announcements.c.visit == visit)))
    successors = buried(connection, filter(None, people))
    return {successors.get(person) or person for person in people}


def announce(connection: Connection, arrival: Arrival) -> None:
    connection.execute(announcements.insert(), {"visit": arrival.visit, "person": arrival.person, "at": arrival.at})


def hand_over(connection: Connection, pieces: Iterable[str], visit: str) -> None:
    """What was said of these pieces counts for the visit that they joined, unless it has been said of that too."""
    for piece in pieces:
        news = announced(connection, piece) - announced(connection, visit)
        for table in (announcements, deliveries):
            for person in news:
                connection.execute(
                    table.update().where(table.c.visit == piece, table.c.person == person).values(visit=visit)
                )


def cameras_with_strangers(connection: Connection, now: float, within: float) -> set[str]:
    """Where a stranger arrived `within` seconds of now, or is still in view. A poster never moved, and is not."""
    present = or_(
        announcements.c.at.between(now - within, now + within), visits.c.ended.is_(False) & visits.c.moving.is_(True)
    )
    camera = select(visits.c.camera).where(visits.c.id == announcements.c.visit, visits.c.stranger, present)
    query = select(camera.scalar_subquery()).select_from(announcements).where(announcements.c.person.is_(None))
    return set(filter(None, connection.scalars(query.distinct())))


def is_cooling_down(connection: Connection, webhook: str, arrival: Arrival, seconds: float) -> bool:
    same = deliveries.c.webhook == webhook, deliveries.c.camera == arrival.camera, deliveries.c.person == arrival.person
    near = deliveries.c.at > arrival.at - seconds, deliveries.c.at < arrival.at + seconds
    return connection.scalar(select(deliveries.c.id).where(*same, *near).limit(1)) is not None


def enqueue(connection: Connection, id: str, webhook: str, arrival: Arrival) -> None:
    listed = connection.scalar(select(cameras.c.name).where(cameras.c.name == arrival.camera)) is not None
    values = {"id": id, "webhook": webhook, "listed": listed, "attempts": 0, "due": arrival.at}
    connection.execute(deliveries.insert(), values | vars(arrival))


def next_delivery(connection: Connection, webhook: str, now: float) -> Delivery | None:
    """A new arrival goes before any that is being tried again. Otherwise the one that is due first."""
    removed = _CAMERA_REMOVED.label("removed")
    is_due = (deliveries.c.due <= now) | (deliveries.c.due > now + 2 * LONGEST_RETRY)  # or the clock was set back
    query = select(deliveries, removed).where(deliveries.c.webhook == webhook, is_due)
    row = connection.execute(query.order_by(deliveries.c.attempts > 0, deliveries.c.due).limit(1)).first()
    if row is None:
        return None
    return Delivery(row.id, Arrival(row.visit, row.person, row.camera, row.at), row.attempts, row.removed)


def count_waiting(connection: Connection, webhook: str) -> int:
    return connection.scalar(select(func.count(deliveries.c.due)).where(deliveries.c.webhook == webhook)) or 0


def reschedule(connection: Connection, delivery: Delivery, due: float | None) -> None:
    """After an attempt. With no `due` it is over."""
    values = {"attempts": delivery.attempts + 1, "due": due}
    connection.execute(deliveries.update().where(deliveries.c.id == delivery.id).values(values))


def overdue(connection: Connection, webhook: str, before: float) -> set[str]:
    """Ids of waiting deliveries that are too old, or too many."""
    waiting = select(deliveries.c.id).where(deliveries.c.webhook == webhook, deliveries.c.due.is_not(None))
    surplus = waiting.order_by(deliveries.c.at.desc()).offset(MOST_WAITING)
    return {*connection.scalars(waiting.where(deliveries.c.at < before)), *connection.scalars(surplus)}


def discard(connection: Connection, ids: Iterable[str]) -> None:
    for batch in batches(ids):
        connection.execute(deliveries.delete().where(deliveries.c.id.in_(batch)))


def prune(database: Database, announced_before: float, delivered_before: Mapping[str, float]) -> None:
    """Deletes what can matter no more. `delivered_before` has a time for each webhook that is still wanted."""
    is_ended = select(visits.c.ended).where(visits.c.id == announcements.c.visit).scalar_subquery()
    cooled = [
        (deliveries.c.webhook == webhook) & deliveries.c.due.is_(None) & (deliveries.c.at < before)
        for webhook, before in delivered_before.items()
    ]
    for table, spent in (
        (announcements, (announcements.c.at < announced_before) & is_ended),
        (deliveries, or_(deliveries.c.webhook.not_in(delivered_before), _CAMERA_REMOVED, *cooled)),
    ):
        with database.read() as connection:
            found = connection.scalar(select(table.c.id).where(spent).limit(1))
        if found is not None:
            with database.write() as connection:
                connection.execute(table.delete().where(spent))
