import base64
import subprocess
import sys
import threading

import pytest
import standardwebhooks
from sqlalchemy import event, select

from eigenwatch.actions.people import merge, rename
from eigenwatch.common.errors import EigenwatchError, InputError
from eigenwatch.pipeline.notify import service
from eigenwatch.pipeline.notify.filters import MEANT
from eigenwatch.site import Site
from eigenwatch.site.integrations import notify_probes
from eigenwatch.storage import deliveries
from eigenwatch.storage.cameras import delete_camera
from eigenwatch.storage.state import get_state
from eigenwatch.storage.tables import leases, state
from tests.pipeline.notify.outside import Receiver, certificate
from tests.support.commands import eventually, free_port
from tests.support.visits import record, visit

ALICE, BOB = "Alice Aldous", "Bob Brandt"


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(service, "TIDY_SECONDS", 0.1)
    monkeypatch.setattr(service, "STARTING", 0.1)


def rows(home, column):
    with home.database.read() as connection:
        return connection.scalars(select(column)).all()


def queued(home):
    return set(rows(home, deliveries.deliveries.c.visit))


def test_a_post_is_signed_and_keeps_any_name_as_text(home, receiver):
    rename(home.context, home.alice, name := '<img src=x> "Zoë" a/b#+')
    url = receiver.url.replace("://", "://me:p@ss/w#rd@")
    secret = "whsec_" + base64.b64encode(receiver.SECRET.encode()).decode()
    with home.notifying(receiver.settings(url=url, secret=secret, headers={"X-Key": "k"})):
        record(home.site, visit("a", home.alice, start=1_700_000_000))
        receiver.wait_for("a")
    headers = receiver.requests[0].headers
    who = {"person": name, "person_id": home.alice, "visit": "a", "score": 6, "camera": "door", "stranger": False}
    when = {"id": headers["webhook-id"], "event_type": "named", "time": "2023-11-14T22:13:20.000+00:00"}
    assert receiver.accepted == [who | when]
    assert (headers["x-key"], base64.b64decode(headers["authorization"][6:])) == ("k", b"me:p@ss/w#rd")


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "absy"),
        ({"people": [" alice  ALDOUS"]}, "ay"),
        ({"people": [BOB], "unknown": True}, "bs"),
        ({"people": []}, "s"),
        ({"unknown": False}, "aby"),
        ({"cameras": ["Yard"]}, "y"),
    ],
)
def test_filters(home, receiver, filters, expected):
    with home.notifying(receiver.settings(**filters)):
        record(home.site, visit("a", home.alice), visit("b", home.bob), visit("s"))
        record(home.site, visit("y", home.alice, camera="yard"))
        eventually(lambda: len(rows(home, deliveries.announcements.c.id)) == 4)
        eventually(lambda: len(receiver.accepted) == len(queued(home)))
    assert "".join(sorted(post["visit"] for post in receiver.accepted)) == expected


def test_a_filter_follows_a_rename_and_a_merge_across_restarts(home, receiver):
    webhook = receiver.settings(people=[ALICE])
    with home.notifying(webhook):
        eventually(lambda: MEANT in rows(home, state.c.key))
    rename(home.context, home.alice, "Alice Married")
    with home.notifying(webhook):
        record(home.site, visit("b", home.bob), visit("a", home.alice))
        assert receiver.wait_for("a") == []
        merge(home.context, home.alice, home.bob)
        record(home.site, visit("merged", home.bob))
        assert receiver.wait_for("merged") == [("a", "Alice Married")]
        home.site.forget(BOB)

        def remembered():
            with home.database.read() as connection:
                return get_state(connection, MEANT)

        eventually(lambda: remembered() == {})


def test_a_mistyped_filter_is_reported(home, receiver, caplog):
    with home.notifying(receiver.settings(people=[BOB, "Alice Aldus"], cameras=["dor"])) as site:
        eventually(lambda: "webhook 1: people[2] is nobody who is enrolled" in caplog.text)
        with pytest.raises(EigenwatchError, match=f"did you mean '{ALICE}'.*did you mean 'door'"):
            notify_probes(site.resources)["webhook 1"]()
    assert "Ald" not in caplog.text and not receiver.requests


def test_the_cool_down_is_for_one_person_at_one_camera_and_survives_a_restart(home, receiver):
    webhook = receiver.settings(cooldown_seconds=600)
    with home.notifying(webhook):
        record(home.site, visit("a1", home.alice), visit("s1"))
        eventually(lambda: len(receiver.accepted) == 2 and rows(home, deliveries.deliveries.c.due) == [None, None])
    with home.notifying(webhook):
        record(home.site, visit("a2", home.alice), visit("s2"), visit("b", home.bob))
        record(home.site, visit("yard", home.alice, camera="yard"))
        assert dict(receiver.wait_for("yard")).keys() == {"a1", "s1", "b"}


def test_a_post_is_retried_with_the_same_id_after_a_restart(home, receiver):
    receiver.answer = lambda post: 503
    with home.notifying(receiver.settings()):
        record(home.site, visit("a", home.alice))
        eventually(lambda: len(receiver.requests) >= 2)
    receiver.answer = lambda post: 200
    with home.notifying(receiver.settings(url=f"http://127.0.0.1:{free_port()}"), receiver.settings()):
        receiver.wait_for("a")
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == len(receiver.accepted) == 1


def test_dead_and_frozen_receivers_and_a_refused_post_hold_nothing_up(home, receiver, caplog):
    thaw = threading.Event()
    receiver.answer = lambda post: 400 if post["visit"] == "poison" else 200
    dead = receiver.settings(url=f"http://127.0.0.1:{free_port()}/{receiver.TOKEN}")
    with Receiver(lambda post: thaw.wait(60) and 500) as frozen, Receiver(lambda post: 302) as moved:
        with home.notifying(dead, frozen.settings(), moved.settings(), receiver.settings()):
            record(home.site, visit("poison", home.bob), visit("a", home.alice))
            assert receiver.wait_for("a") == []
            eventually(lambda: "connection refused" in caplog.text and "302; redirects are not" in caplog.text)
        thaw.set()
    assert receiver.TOKEN not in caplog.text


def test_what_is_no_longer_true_is_taken_out_of_the_queue(home, receiver):
    receiver.answer = lambda post: 503
    with home.notifying(receiver.settings()):
        record(home.site, visit("forgotten", home.alice), visit("corrected"), visit("removed", camera="yard"))
        record(home.site, visit("renamed", home.bob))
        eventually(lambda: len(queued(home)) == 4)
    home.site.forget(ALICE)
    assert "forgotten" not in queued(home)
    assert not any(b"aldous" in file.read_bytes().lower() for file in home.site.folder.iterdir() if file.is_file())
    rename(home.context, home.bob, "Robert")
    with home.context.change() as change:
        change.visits.revise("corrected", visit("corrected", home.bob).judgement, "operator")
        delete_camera(change.connection, "yard")
    receiver.answer = lambda post: 200
    with home.notifying(receiver.settings()):
        eventually(lambda: receiver.accepted and queued(home) == {"renamed"})
    assert [post["person"] for post in receiver.accepted] == ["Robert"]


def test_a_queue_is_bounded_by_size_and_age_and_goes_with_its_webhook(home, receiver, monkeypatch):
    monkeypatch.setattr(deliveries, "MOST_WAITING", 2)
    receiver.answer = lambda post: 503
    with home.notifying(receiver.settings()):
        record(home.site, *(visit(id) for id in "abcde"))
        eventually(lambda: queued(home) == {"d", "e"})
    with home.notifying(receiver.settings(retry_hours=1e-9)):
        eventually(lambda: not queued(home))
    with home.notifying(receiver.settings()):
        record(home.site, visit("f"))
        eventually(lambda: queued(home))
    with home.notifying(receiver.settings(url=receiver.url + "/other")):
        eventually(lambda: not queued(home))


def test_https_checks_the_certificate(home, tmp_path, caplog):
    with Receiver(tls=(tls := certificate(tmp_path))) as receiver:
        with home.notifying(receiver.settings()):
            record(home.site, visit("a", home.alice))
            eventually(lambda: "its certificate is not trusted" in caplog.text)
        with home.notifying(receiver.settings(ca_file=tls[0])) as site:
            receiver.wait_for("a")
            assert "takes connections" in notify_probes(site.resources)["webhook 1"]()


def test_of_two_replicas_one_works_and_the_other_takes_over(home, receiver):
    with Site(home.site.folder, webhooks=[receiver.settings()]) as site:

        def replica():
            notify = service.Notify(
                site.resources.database, site.resources.status_cache, site.settings, site.folder, shared=True
            )
            (thread := threading.Thread(target=notify.run, args=(stop := threading.Event(),), daemon=True)).start()
            return lambda: (stop.set(), thread.join())

        stop_first = replica()
        eventually(lambda: rows(home, leases.c.holder))
        stop_second = replica()
        record(home.site, visit("a", home.alice), visit("b", home.bob))
        receiver.wait_for("b")
        stop_first()
        record(home.site, visit("s"))
        assert receiver.wait_for("s") == [("a", ALICE), ("b", BOB)]
        stop_second()


def test_an_idle_site_is_not_written_to(home, receiver, broker):
    statements = []
    with home.notifying(receiver.settings(), mqtt=broker.settings) as site:
        event.listen(site.resources.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
        eventually(lambda: statements.count("BEGIN") > 100)
    assert "BEGIN IMMEDIATE" not in statements


def test_nothing_is_imported_when_nothing_is_configured(tmp_path):
    script = (
        "import sys; from eigenwatch.site import Site;"
        "from eigenwatch.site.integrations import notify_probes, start_notify;"
        "resources = Site(sys.argv[1]).resources; start_notify(resources, None); notify_probes(resources);"
        "print([name for name in sys.modules if name.startswith(('paho', 'eigenwatch.pipeline.notify'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "site"], text=True) == "[]\n"


def test_the_standard_webhooks_library_accepts_a_post_signed_with_a_generated_secret(home, receiver, cli):
    secret = cli("webhook-secret").stdout.strip()
    with home.notifying(receiver.settings(secret=secret)):
        record(home.site, visit("a", home.alice))
        request = eventually(lambda: receiver.requests)[0]
    assert standardwebhooks.Webhook(secret).verify(request.body, dict(request.headers))["visit"] == "a"


GOOD = {"url": "http://127.0.0.1/hook", "secret": Receiver.SECRET}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"webhooks": [GOOD | {"url": "example.org/hunter2"}]}, r"webhooks\[1\].url: the address must look like"),
        ({"webhooks": [GOOD | {"url": "http://host:hunter2/"}]}, "the address must look like"),
        ({"webhooks": [GOOD | {"url": "http://a..b/hunter2"}]}, "the address must look like"),
        ({"webhooks": [GOOD | {"secret": "hunter2"}]}, "at least 16"),
        ({"webhooks": [GOOD | {"secret": "whsec_hunter2!"}]}, "must be base64"),
        ({"webhooks": [GOOD | {"headers": {"X": "hunter2\r\nY: z"}}]}, "one line of ASCII"),
        ({"webhooks": [GOOD | {"people": [], "unknown": False}]}, "nothing would ever be posted"),
        ({"webhooks": [GOOD | {"cooldown": 5}]}, "the nearest is webhooks.cooldown_seconds"),
        ({"mqtt": {"host": "mqtt://me:hunter2@broker"}}, "only a host name"),
        ({"mqtt": {"host": "broker:1883"}}, "only a host name"),
        ({"mqtt": {"host": "broker", "prefix": "a/#"}}, "mqtt.prefix: use letters"),
        ({"mqtt": {"host": "broker", "password": "hunter2"}}, "needs a username"),
    ],
)
def test_bad_settings_are_explained_without_their_secrets(tmp_path, settings, message):
    with pytest.raises(InputError, match=message) as raised:
        Site(tmp_path, **settings)
    assert "hunter2" not in str(raised.value)


def test_settings_come_from_variables_and_do_not_show_their_secrets(tmp_path, monkeypatch):
    for key, value in {"HOST": "[::1]", "USERNAME": "me", "PASSWORD": "246813579"}.items():
        monkeypatch.setenv(f"EIGENWATCH_MQTT__{key}", value)
    url = "https://127.0.0.1:8443/hook/a@b?token=246813579"
    with Site(tmp_path, webhooks=[GOOD | {"url": url, "headers": {"Authorization": "246813579"}}]) as site:
        mqtt, (webhook,) = site.settings.mqtt, site.settings.webhooks
    assert (mqtt.host, mqtt.password, webhook.url) == ("::1", "246813579", url)
    assert "246813579" not in repr(site.settings) and Receiver.SECRET not in repr(site.settings)


@pytest.mark.parametrize("name", ["Yard", "Garden", "Back"])
def test_a_filter_follows_a_renamed_camera_by_any_of_its_names(home, receiver, name):
    home.site.change_camera("yard", name="Garden")
    home.site.change_camera("Garden", name="Back")
    with home.notifying(receiver.settings(cameras=[name])) as site:
        record(home.site, visit("d", home.alice), visit("y", home.alice, camera="yard"))
        assert receiver.wait_for("y") == []
        assert "filters match" in notify_probes(site.resources)["webhook 1"]()
    assert receiver.accepted[0]["camera"] == "Back"
