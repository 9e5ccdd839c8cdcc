import io
import json
import time
import zipfile

import pytest
from msgspec.structs import replace
from sqlalchemy import select

from eigenwatch import Site
from eigenwatch.actions import corrections, people, retraining
from eigenwatch.actions.forgetting import forget
from eigenwatch.common.errors import InputError, UnavailableError
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.storage import tables
from eigenwatch.storage.audit import audit_log
from tests.support.commands import eventually
from tests.support.visits import pass_by, record

NAME = "Zoë O'Forgettable"


@pytest.fixture
def site(enrolled, cast, orl):
    """The stranger has been seen, enrolled, learned from and seen again."""
    pass_by(enrolled, [photo for photos in list(orl.values())[:10] for photo in photos[1:5]])
    enrolled.enroll(cast["stranger"][0], name=NAME)
    enrolled.retrain()
    return enrolled


def traces(site, person):
    """Pieces of their pictures and vectors, as stored."""
    with site.resources.database.read() as connection:
        samples = connection.execute(select(tables.samples).where(tables.samples.c.person == person)).all()
        crops = connection.scalars(
            select(tables.crops.c.jpeg).join(tables.visits).where(tables.visits.c.person == person)
        ).all()
    pictures = [*crops, *(row.crop for row in samples), *(row.portrait for row in samples if row.portrait)]
    pieces = [picture[start : start + 24] for picture in pictures for start in range(800, len(picture) - 100, 500)]
    return [b"Forgettable", b"forgettable", *pieces, *(row.embedding[20:60] for row in samples)]


def found_in_files(site, pieces):
    content = b"".join(file.read_bytes() for file in site.folder.rglob("*") if file.is_file())
    return [piece for piece in pieces if piece in content]


def names(site, *photos):
    return [face.person for face in site.identify(*photos)]


def test_nothing_of_a_forgotten_person_is_left_in_the_files_of_a_running_site(site, site_cli, cast):
    person = site.person(NAME)
    assert person.learned > 0
    pieces, others = traces(site, person.id), {visit.id for visit in site.visits() if visit.name in ("Ann", "Bob")}
    assert len(found_in_files(site, pieces)) > 0.9 * len(pieces)
    running = site_cli.start("run")
    eventually(lambda: "no cameras" in running.stderr)
    assert "--yes" in site_cli("people", "forget", NAME, status=1).stderr
    site_cli("people", "forget", NAME, "--yes")
    assert found_in_files(site, pieces) == []
    assert names(site, cast["Ann"][6], cast["Bob"][6], cast["stranger"][6]) == ["Ann", "Bob", None]
    assert {visit.id for visit in site.visits() if visit.name} == others


def test_unnamed_and_rejected_faces_that_match_them_go_too(site, cast):
    with Site(site.folder, weights=site.settings.weights) as same:
        (rejected,) = pass_by(same, cast["stranger"][5:6])
        corrections.reject(same.resources.context, [rejected.id], same.person("Ann").id)
        (unnamed,) = pass_by(same, cast["stranger"][6:7])
    with site.resources.database.write() as connection:
        connection.execute(
            tables.visits.update().where(tables.visits.c.id == unnamed.id).values(person=None, verdict="unknown")
        )
        connection.execute(tables.crops.update().where(tables.crops.c.visit == unnamed.id).values(named=False))
    site.resources.context.buffer.remove([unnamed.id])
    site.forget(NAME)
    with site.resources.database.read() as connection:
        left = {*connection.scalars(select(tables.samples.c.id)), *connection.scalars(select(tables.visits.c.id))}
    assert not {rejected.id, unnamed.id} & (left | {slot.id for slot in site.resources.context.buffer.slots()})


def test_no_rollback_or_replay_brings_them_back(site, cast):
    (stored,) = pass_by(site, cast["stranger"][5:6])
    before, person = site.models()[0].version, site.person(NAME).id
    site.forget(NAME)
    with pytest.raises(InputError, match="pruned"):
        site.rollback(before)
    record(site, replace(stored, revision=9), replace(stored, id="still in flight"))
    assert not [
        visit for visit in site.visits() if visit.person == person or visit.id in (stored.id, "still in flight")
    ]


def test_a_retrain_in_flight_does_not_bring_them_back(site, cast, monkeypatch):
    real, pieces, waiting = retraining.retrain, traces(site, site.person(NAME).id), [site.person(NAME).id]

    def interrupted(*given):
        if waiting:
            forget(site.resources.context, waiting.pop())
        return real(*given)

    monkeypatch.setattr(retraining, "retrain", interrupted)
    site.retrain()
    assert (names(site, cast["stranger"][6]), found_in_files(site, pieces)) == ([None], [])


def test_an_erasure_that_cannot_finish_says_so_and_is_finished_later(site, site_cli, monkeypatch):
    pieces = traces(site, site.person(NAME).id)
    monkeypatch.setattr("eigenwatch.storage.database.BUSY_SECONDS", 0.2)
    with Site(site.folder) as impatient, site.resources.database.read() as reader:
        reader.execute(select(tables.people)).all()
        with pytest.raises(UnavailableError, match="not finished"):
            impatient.forget(NAME)
    assert "erasure was interrupted" in site_cli("doctor", status=1).stdout
    keep_up(site.resources.context)
    assert found_in_files(site, pieces) == []
    site_cli("doctor")


def test_a_person_is_forgotten_when_their_consent_expires(site, site_cli, monkeypatch):
    assert "has passed" in site_cli("people", "consent", NAME, "--expires", "2020-01-01", status=1).stderr
    people.set_consent(site.resources.context, site.person(NAME).id, "form 12", later := time.time() + 1000)
    keep_up(site.resources.context)
    assert site.person(NAME).consent == "form 12"
    monkeypatch.setattr(time, "time", lambda: later)
    keep_up(site.resources.context)
    assert [person.name for person in site.people()] == ["Ann", "Bob"]


def test_an_export_holds_their_data_and_nobody_elses(site):
    site.export(NAME, file := io.BytesIO())
    person, visits = site.person(NAME), list(site.visits(person=NAME))
    with zipfile.ZipFile(file) as archive:
        assert json.loads(archive.read("person.json"))["name"] == NAME
        assert sum(name.startswith("samples/") for name in archive.namelist()) == person.photos + person.learned
        assert {name for name in archive.namelist() if name.startswith("visits/")} == {
            f"visits/{v.id}.jpg" for v in visits
        }
        assert archive.read("visits.csv").decode().count(NAME) == len(visits) == 4


def test_the_audit_log_says_who_did_what_by_id(site):
    person = site.person(NAME).id
    corrections.reject(site.resources.context, [next(site.visits(person="Ann")).id])
    site.export(NAME, io.BytesIO())
    site.rollback()
    site.forget(NAME)
    with site.resources.database.read() as connection:
        entries = audit_log(connection, 5)
    assert [entry.action for entry in entries] == ["forget", "rollback", "export", "reject", "enrol"]
    assert all(entry.actor and entry.subject == person for entry in entries[::2])
