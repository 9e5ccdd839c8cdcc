"""The database refuses, and verdicts wait."""

import contextlib
import sqlite3
import threading

import pytest

from eigenwatch.bus.kafka.broker import KafkaBroker
from eigenwatch.bus.kafka.purging import VerdictPurge
from eigenwatch.common.codec import pack
from eigenwatch.pipeline.record.service import Record
from eigenwatch.site.runtime import Runtime
from tests.dashboard.served import Served
from tests.support.cluster.messages import Collector
from tests.support.commands import eventually
from tests.support.visits import CROP, visit


@contextlib.contextmanager
def recording(site, service=None):
    with Runtime(site.resources.adapters.open_bus()) as runtime:
        runtime.consume("record", "visits", [service or Record(site.resources.database, None, keep_unknown=True)])
        yield runtime


@contextlib.contextmanager
def refusing(site, request, fault, repair):
    """On PostgreSQL, by this fault. SQLite has no rights to revoke, so a table is hidden."""
    if site.settings.cluster:
        connection = request.getfixturevalue("servers").sql(site.settings.cluster.name)
    else:
        connection = sqlite3.connect(site.folder / "site.db", isolation_level=None)
        fault, repair = "ALTER TABLE visits RENAME TO hidden", "ALTER TABLE hidden RENAME TO visits"
    with contextlib.closing(connection):
        connection.execute(fault)
        try:
            yield
        finally:
            connection.execute(repair)


def test_visits_wait_while_the_database_refuses_them_and_healthz_says_so(tmp_path, cluster_if_any, request):
    rights = "ALL ON ALL TABLES IN SCHEMA public"
    faults = [(f"REVOKE {rights} FROM site", f"GRANT {rights} TO site")]
    faults += [("ALTER SCHEMA public RENAME TO hidden", "ALTER SCHEMA hidden RENAME TO public")]
    with Served(tmp_path / "site", cluster=cluster_if_any) as served, recording(site := served.site) as runtime:
        for count, fault in enumerate(faults, 1):
            with refusing(site, request, *fault):
                runtime.bus.publish(visit(f"visit {count}"))
                eventually(runtime.is_waiting)
                answer = served.anybody.get("/healthz")
                assert (answer.status_code, answer.json()) == (503, {"status": "waiting"})
                assert served.admin.get("/api/visits").status_code == 503
            eventually(lambda count=count: len(list(site.visits())) == count and not runtime.is_waiting())
            assert served.anybody.get("/healthz").json() == {"status": "ok"}
    assert runtime.loops[0].set_aside == 0


@pytest.mark.cluster
def test_dead_letters_are_listed_and_replayed(deployment):
    failed = threading.Event()

    class Faulty:
        def handle(self, message):
            failed.set()
            raise ValueError("a fault of this release")

    site, cli = deployment.site, deployment.cli
    with recording(site, Faulty()) as runtime:
        runtime.bus.publish(visit("good"))
        assert failed.wait(60)
    (letter,) = cli.json("dead-letters", "list")
    assert (letter["topic"], letter["camera"], letter["is_replayable"]) == ("visits", "door", True)
    assert "a fault of this release" in cli("dead-letters", "replay").stdout
    with recording(site):
        eventually(lambda: [each.id for each in site.visits()] == ["good"])
    assert cli.json("dead-letters", "list") == []


def test_an_embedded_site_says_where_its_dead_letters_are(cli):
    assert "logs why" in cli("dead-letters", "list", status=1).stderr


@pytest.mark.cluster
def test_a_verdict_outlasts_the_frames_until_it_is_recorded_and_then_leaves_the_disk(servers, tmp_path):
    cluster = servers.new_site(retention_minutes=0.02, partitions=1)
    with Served(tmp_path / "site", cluster=cluster) as served:
        broker, face = KafkaBroker(served.site.settings.cluster, tmp_path), CROP.picture.jpeg
        purge = VerdictPurge(broker)
        broker.describe()

        def is_on_disk(topic):
            purge()
            return servers.kafka.holds(face, f"{broker.name(topic)}-0")

        with servers.producer() as producer:
            for topic in ("visits", "frames"):
                producer.send(broker.name(topic), pack(visit("waiting")), b"door").get(30)
        eventually(lambda: not is_on_disk("frames"))
        assert is_on_disk("visits")
        with recording(served.site, service := Collector()) as runtime:
            eventually(lambda: not is_on_disk("visits"))
    assert ([each.id for each in service.messages], runtime.loops[0].set_aside) == (["waiting"], 0)
