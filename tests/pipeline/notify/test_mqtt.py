"""Against a real Mosquitto."""

import json
import random
import re
import signal
import time
from datetime import datetime

import httpx
import pytest

from eigenwatch.actions.forgetting import forget
from eigenwatch.actions.people import merge, rename
from eigenwatch.common.errors import UnavailableError
from eigenwatch.pipeline.notify import mqtt, retained
from eigenwatch.pipeline.notify.last_seen import LastSeenIndex
from eigenwatch.site import Site
from eigenwatch.site.integrations import notify_probes
from eigenwatch.storage.cameras import delete_camera
from eigenwatch.storage.people import ensure_person
from eigenwatch.storage.status import CameraStatus, post_camera
from tests.pipeline.notify.outside import Mosquitto, certificate
from tests.support.commands import Command, eventually, free_port
from tests.support.servers import wait_for_port
from tests.support.visits import record, visit

ALICE, BOB = "Alice Aldous", "Bob Brandt"
# The options that Home Assistant documents for each MQTT platform, as far as they are used here.
COMMON = {"name", "unique_id", "state_topic", "availability", "availability_mode", "device", "origin", "icon"}
OPTIONS = {
    "sensor": COMMON | {"device_class", "value_template", "json_attributes_topic"},
    "binary_sensor": COMMON | {"device_class", "payload_on", "payload_off", "entity_category"},
    "event": COMMON | {"event_types"},
}


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr("eigenwatch.common.retrying.FIRST_PAUSE", 0.05)
    monkeypatch.setattr(mqtt, "STARTING", 0)
    monkeypatch.setattr(retained, "STRANGER_SECONDS", 0)


def entities(broker):
    """Each entity's state, worked out from the discovery entries as Home Assistant does."""
    held, found = broker.retained(), {}
    for topic, payload in held.items():
        if topic.endswith("/config"):
            config = json.loads(payload)
            state = held.get(config["state_topic"])
            if state and "value_template" in config:
                state = json.loads(state)[re.fullmatch(r"{{ value_json\.(\w+) }}", config["value_template"])[1]]
            is_available = all(held.get(each["topic"]) == "online" for each in config["availability"])
            found[f"{config['device']['name']} {config['name']}"] = state if is_available else "unavailable"
    return found


def shows(broker, name, state):
    eventually(lambda: entities(broker).get(name, "missing") == state)


def mentions(broker, *words):
    return [each for each in broker.retained().items() if any(word in "".join(each) for word in words)]


def set_camera(home, name, state):
    post_camera(home.site.resources.status_cache, CameraStatus(name, state, time.time()))


def test_discovery_follows_home_assistants_rules_and_topics_hold_no_names(home, broker):
    rename(home.context, home.alice, "a/b#+")
    home.add_camera("{{ 7 }}/#+ Tür")
    with home.notifying(mqtt=broker.settings):
        record(home.site, visit("a", home.alice, camera="{{ 7 }}/#+ Tür"))
        shows(broker, "{{ 7 }}/#+ Tür Last visitor", "a/b#+")
        assert datetime.fromisoformat(entities(broker)["Eigenwatch a/b#+ last seen"]).tzinfo
        assert entities(broker)[f"Eigenwatch {BOB} last seen"] is None
    held = broker.retained()
    configs = {topic: json.loads(payload) for topic, payload in held.items() if topic.startswith("homeassistant/")}
    assert len({config["unique_id"] for config in configs.values()}) == len(configs) == 2 + 3 * 4
    for topic, config in configs.items():
        component = re.fullmatch(r"homeassistant/(\w+)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config", topic)[1]
        assert config.keys() <= OPTIONS[component] and config["device"]["identifiers"] and config["origin"]["name"]
        assert (config["state_topic"] in held) == (component != "event")
    for topic in held.keys() - configs.keys():
        assert re.fullmatch(r"eigenwatch/\w{8}/(status|person/[0-9a-f]{16}|camera/[0-9a-f]{12}/[a-z]+)", topic)
    assert set(entities(broker).values()) == {"unavailable"}


def test_a_stranger_shows_while_in_view_and_a_camera_shows_whether_it_is_up(home, broker, monkeypatch):
    monkeypatch.setattr("eigenwatch.pipeline.notify.arrivals.HOLD", 0)
    monkeypatch.setattr("eigenwatch.storage.status.LIFETIME", 600)
    listener = broker.listen()
    with home.notifying(mqtt=broker.settings):
        shows(broker, "door Connected", "offline")
        assert entities(broker)["door Unknown visitor"] == "unavailable"
        set_camera(home, "door", "up")
        set_camera(home, "on the command line", "down")
        record(home.site, visit("s", ended=False))
        shows(broker, "door Unknown visitor", "ON")
        shows(broker, "on the command line Connected", "offline")
        record(home.site, visit("s", revision=2))
        shows(broker, "door Unknown visitor", "OFF")
    assert [json.loads(each)["event_type"] for each in eventually(lambda: listener.on("/arrival"))] == ["unknown"]


def test_a_correction_changes_the_state_and_rings_no_bell(home, broker):
    record(home.site, visit("old", home.alice, start=1_700_000_000, end=1_700_000_005))
    listener = broker.listen()
    with home.notifying(mqtt=broker.settings):
        record(home.site, visit("new", home.alice))
        eventually(lambda: listener.on("/arrival"))
        with home.context.change() as change:
            change.visits.revise("new", visit("new", home.bob).judgement, "operator")
        shows(broker, f"Eigenwatch {ALICE} last seen", "2023-11-14T22:13:25.000+00:00")
        shows(broker, "door Last visitor", BOB)
        rename(home.context, home.bob, "Robert")
        shows(broker, "door Last visitor", "Robert")
    assert [json.loads(each)["person"] for each in listener.on("/arrival")] == [ALICE]
    assert not mentions(broker, BOB)


def test_last_seen_is_always_the_latest_end_of_their_visits(home):
    dice, index, now = random.Random(0), LastSeenIndex(), time.time()
    record(home.site, visit("future", home.alice, start=now + 3600, end=now + 3700))
    for step in range(120):
        id, person = f"v{dice.randrange(step + 1)}", dice.choice([home.alice, home.bob, None])
        with home.context.change() as change:
            if dice.random() < 0.2:
                change.visits.erase([id])
            elif not change.visits.revise(id, visit(id, person).judgement, "operator"):
                start = now - dice.uniform(5000, 9000)
                change.visits.record(visit(id, person, start=start, end=start + dice.uniform(1, 4000)))
            index.update(change.connection, {id, "future"}, ["door"])
            (fresh := LastSeenIndex()).reload(change.connection, ["door"])
        named = sorted((each.end, each.person) for each in home.site.visits() if each.person and each.id != "future")
        assert {id: seen.end for id, seen in index.by_person.items()} == {person: end for end, person in named}
        assert (fresh.by_person, fresh.by_camera) == (index.by_person, index.by_camera)


def test_state_is_republished_to_a_broker_that_lost_it_and_webhooks_go_on_meanwhile(home, broker, receiver):
    with home.notifying(receiver.settings(), mqtt=broker.settings):
        shows(broker, "door Last visitor", None)
        before = broker.retained().keys()
        broker.stop(losing_everything=True)
        record(home.site, visit("a", home.alice))
        receiver.wait_for("a")
        broker.start()
        shows(broker, "door Last visitor", ALICE)
        assert broker.retained().keys() == before


def test_a_killed_site_goes_offline(home, broker):
    variables = {"EIGENWATCH_MQTT__HOST": "127.0.0.1", "EIGENWATCH_MQTT__PORT": str(broker.port)}
    with Command(home.site.folder, **variables) as cli:
        running = cli.start("run")
        shows(broker, "door Last visitor", None)
        running.stop(signal.SIGKILL)
        shows(broker, "door Last visitor", "unavailable")


def test_forgetting_merging_and_removing_a_camera_clear_the_broker(home, broker):
    with home.notifying(mqtt=broker.settings):
        record(home.site, visit("a", home.alice), visit("b", home.bob, camera="yard"))
        shows(broker, "yard Last visitor", BOB)
        merge(home.context, home.bob, home.alice)
        shows(broker, "yard Last visitor", ALICE)
        eventually(lambda: not mentions(broker, BOB, home.bob))
        forget(home.context, home.alice)
        with home.database.write() as connection:
            delete_camera(connection, "yard")
        eventually(lambda: not mentions(broker, ALICE, home.alice, "yard"))
        eventually(lambda: len(broker.retained()) == 1 + 3 + 4)


def test_forget_clears_the_broker_while_nothing_runs(home, broker):
    with home.notifying(mqtt=broker.settings):
        record(home.site, visit("b", home.bob), visit("a", home.alice))
        shows(broker, "door Last visitor", ALICE)
    with Site(home.site.folder, mqtt=broker.settings) as site:
        site.forget(ALICE)
    assert not mentions(broker, ALICE, home.alice)
    assert [BOB in payload for topic, payload in mentions(broker, '"door"') if topic.endswith("/visitor")].count(True)


@pytest.mark.parametrize("finisher", ["run", "forget"])
def test_forget_fails_visibly_without_the_broker_and_is_finished_later(home, broker, finisher):
    with home.notifying(mqtt=broker.settings):
        record(home.site, visit("a", home.alice))
        shows(broker, "door Last visitor", ALICE)
    broker.stop()
    cli = Command(home.site.folder, EIGENWATCH_MQTT=json.dumps(broker.settings))
    assert "retained MQTT messages could not be cleared" in cli("people", "forget", ALICE, "--yes", status=1).stderr
    assert mentions(broker.start(), ALICE)
    if finisher == "forget":
        assert "now finished" in cli("people", "forget", ALICE, "--yes", status=None).stderr
        assert not mentions(broker, ALICE, home.alice)
    else:
        with home.notifying(mqtt=broker.settings):
            eventually(lambda: not mentions(broker, ALICE, home.alice))


def test_forgetting_over_http_fails_visibly_without_the_broker(home, broker):
    broker.stop()
    port = free_port()
    with Command(home.site.folder, EIGENWATCH_MQTT=json.dumps(broker.settings)) as cli:
        token = cli("tokens", "add", "test", "--role", "admin").stdout.strip()
        cli.start("run", "--port", str(port))
        wait_for_port(port)
        url = f"http://127.0.0.1:{port}/api/people/{home.alice}"
        answer = httpx.delete(url, headers={"Authorization": f"Bearer {token}"}, timeout=60)
    assert answer.status_code == 503 and "MQTT messages could not be cleared" in answer.text


def test_forget_notices_a_broker_that_ignores_it(home, broker, tmp_path):
    with home.notifying(mqtt=broker.settings):
        shows(broker, "door Last visitor", None)
    broker.stop()
    (tmp_path / "acl").write_text("topic readwrite eigenwatch/#\ntopic read homeassistant/#\n")
    broker.start(f"acl_file {tmp_path}/acl\n")
    with Site(home.site.folder, mqtt=broker.settings) as site:
        with pytest.raises(UnavailableError, match=r"could not be cleared.*homeassistant/"):
            site.forget(ALICE)
        with pytest.raises(UnavailableError, match=r"write under.* homeassistant/"):
            notify_probes(site.resources)["mqtt"]()


def test_changed_settings_leave_nothing_behind_and_another_site_is_left_alone(home, broker, tmp_path, orl):
    other = type(home)(Site(tmp_path / "other"), [photos[0] for photos in orl.values()])
    with other.site, other.notifying(mqtt=broker.settings):
        shows(broker, "door Last visitor", None)
        theirs = broker.retained()
        with home.notifying(mqtt=broker.settings):
            eventually(lambda: len(broker.retained()) == 2 * len(theirs))
        with home.database.write() as connection:
            delete_camera(connection, "yard")
        with home.notifying(mqtt=broker.settings | {"prefix": "house/faces/", "discovery": False}):
            eventually(lambda: len(broker.retained()) == len(theirs) + 1 + 2 + 3)
            assert {k: v for k, v in broker.retained().items() if not k.startswith("house/faces/")} == theirs


def test_a_visit_among_a_thousand_people_sends_only_what_changed(home, broker):
    with home.database.write() as connection:
        ids = [ensure_person(connection, f"Person {number}") for number in range(1000)]
    listener = broker.listen()
    with home.notifying(mqtt=broker.settings) as site:
        eventually(lambda: listener.on("/status"))
        assert len(listener.on("/config")) == 1002 + 8
        listener.messages.clear()
        record(home.site, visit("a", ids[500]))
        eventually(lambda: listener.on("/arrival"))
        assert len(listener.messages) == 3
        site.forget("Person 500")
        assert not mentions(broker, "Person 500")


def test_doctor_explains_a_wrong_password_without_showing_it(home, tmp_path):
    with Mosquitto(tmp_path, password="p@ss/w#rd") as broker:
        for password, status, detail in (("p@ss/w#rd", "ok", "under eigenwatch/"), ("p@ss/oops", "problem", "refused")):
            cli = Command(home.site.folder, EIGENWATCH_MQTT=json.dumps(broker.settings | {"password": password}))
            findings = cli.json("doctor", status=None)
            (found,) = (each for each in findings if each["check"] == "mqtt")
            assert found["status"] == status and detail in found["detail"] and "p@ss" not in str(findings)


def test_tls_checks_the_certificate(home, tmp_path):
    def probe(**changes):
        with Site(home.site.folder, mqtt=broker.settings | changes) as site:
            return notify_probes(site.resources)["mqtt"]()

    file, key = certificate(tmp_path)
    with Mosquitto(tmp_path, more=f"certfile {file}\nkeyfile {key}") as broker:
        assert "under eigenwatch/" in probe(tls=True, ca_file=file)
        with pytest.raises(UnavailableError, match="certificate is not trusted"):
            probe(tls=True)
        with pytest.raises(UnavailableError, match="check the port and `tls`"):
            probe()


def test_a_renamed_camera_keeps_its_entities(home, broker):
    with home.notifying(mqtt=broker.settings):
        record(home.site, visit("a", home.alice))
        shows(broker, "door Last visitor", ALICE)
        topics = broker.retained().keys()
        home.site.change_camera("door", name="Front")
        shows(broker, "Front Last visitor", ALICE)
        eventually(lambda: not mentions(broker, "door"))
        assert broker.retained().keys() == topics
