import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from eigenwatch.actions.visit_writer import VisitWriter
from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Traits
from eigenwatch.messages import Crop, Judgement, Visit
from eigenwatch.settings.learning import Keep
from eigenwatch.storage import leases
from eigenwatch.storage.outbox import add_event, events_after
from eigenwatch.storage.people import ensure_person, list_people
from eigenwatch.storage.retention import enforce_retention
from eigenwatch.storage.state import get_state, set_state
from eigenwatch.storage.visits import VisitFilter, list_visits, visit_crop
from tests.support.commands import eventually


def visit(id, revision=1, person=None, start=1_800_000_000.125):
    judgement = Judgement(verdict="named" if person else "unknown", person=person, score=5, reason="", model=1)
    crop = Crop(0, (1, 2, 3, 4), Traits(80, 0.5, 120, 0, False, 0.9), Picture(f"jpeg {revision}".encode()))
    track = {"id": id, "revision": revision, "start": start, "end": start + 1, "ended": False, "moving": True}
    return Visit(camera="door", connection="c", judgement=judgement, crop=crop, **track)


def test_a_failed_write_leaves_nothing(adapters):
    with pytest.raises(ZeroDivisionError), adapters.database.write() as connection:
        set_state(connection, "key", "value")
        set_state(connection, "other", 1 / 0)
    with adapters.database.read() as connection:
        assert get_state(connection, "key") is None


def test_a_read_sees_one_moment(adapters, reopen):
    other = reopen().database
    with adapters.database.read() as reading:
        assert get_state(reading, "key") is None
        with other.write() as writing:
            set_state(writing, "key", {"a": [1.5, "ü"]})
        assert get_state(reading, "key") is None
    with adapters.database.read() as reading:
        assert get_state(reading, "key") == {"a": [1.5, "ü"]}


def test_writers_take_turns_so_a_reader_of_the_outbox_misses_nothing(reopen):
    def count(database):
        for _ in range(30):
            with database.write() as connection:
                set_state(connection, "count", number := get_state(connection, "count", 0) + 1)
                add_event(connection, "removal", visit=str(number))

    reader, seen = reopen().database, []

    def follow():
        with reader.read() as connection:
            seen.extend(events_after(connection, seen[-1].id if seen else 0))
        return len(seen) >= 90

    with ThreadPoolExecutor(3) as pool:
        work = pool.map(count, [reopen().database for _ in range(3)])
        eventually(follow)
        list(work)
    assert [event.visit for event in seen] == [str(number) for number in range(1, 91)]


def test_a_lease_has_one_holder_until_it_is_released_or_lapses(adapters):
    first, second, brief = (leases.Lease(adapters.database, "job", seconds) for seconds in (600, 600, 0.2))
    assert [first.hold(), second.hold(), first.hold()] == [True, False, True]
    for holder, is_free in ((second, False), (first, True)):
        holder.release()
        assert brief.hold() == is_free
    eventually(first.hold)
    assert (first.is_held, brief.is_held, brief.hold()) == (True, False, False)
    with adapters.database.read() as connection:
        assert leases.clock(connection) == pytest.approx(time.time(), abs=600)


def test_visits_are_stored_once_paged_and_expired(adapters):
    database = adapters.database
    with database.write() as connection:
        ann, writer = ensure_person(connection, "Ann O'Ünal 100%"), VisitWriter(connection, keep_unknown=True)
        news = [writer.record(each) for each in (visit("a"), visit("a", 2, ann), visit("a"), visit("b"), visit("c"))]
    assert news == [True, True, False, True, True]
    with database.read() as connection:
        first = list_visits(connection, VisitFilter(), 2)
        rest = list_visits(connection, VisitFilter(), 2, (first[-1].start, first[-1].id))
        assert [(each.id, each.name) for each in first + rest] == [("c", None), ("b", None), ("a", "Ann O'Ünal 100%")]
        assert (rest[0].start, visit_crop(connection, "a")[0]) == (1_800_000_000.125, b"jpeg 2")
        assert [person.last_seen for person in list_people(connection, containing="ünal 100%")] == [rest[0].end]
    enforce_retention(database, Keep(unknown_people=False), time.time())
    database.scrub()
    with database.read() as connection:
        assert [each.id for each in list_visits(connection, VisitFilter(), 9)] == ["a"]
    enforce_retention(database, Keep(visit_megabytes=1e-6), time.time())
    with database.read() as connection:
        assert list_visits(connection, VisitFilter(), 9) == []
