"""Served processes, as an operator runs them."""

import threading
from functools import partial

import psutil
import pytest

from eigenwatch.actions.schedule import is_retrain_requested, request_retrain
from eigenwatch.demo.simulator.site import make_site
from eigenwatch.pipeline.ingest.recording import Recording
from eigenwatch.settings import Camera
from eigenwatch.site import Site
from eigenwatch.site.adapters import cluster
from eigenwatch.site.running.services import SERVICES
from eigenwatch.site.runtime import Runtime
from eigenwatch.storage.status import process_statuses
from eigenwatch.vision.orientation import find_turn
from tests.support.cluster.comparing import paired
from tests.support.cluster.deployment import add_cameras
from tests.support.cluster.faults import Probe, all_up, audit, disturb
from tests.support.commands import eventually
from tests.support.footage import scene, walk, write_video
from tests.support.looping import looped
from tests.support.visits import pass_by

pytestmark = pytest.mark.cluster
FORGOTTEN = "Zebulon Quaggle"


def enrol(site, photos):
    for name, files in photos.items():
        site.enroll(files[0], name=name)


def procession(path, photos):
    walks = [walk(photo, 0.5 + 4.5 * turn, 2.5 + 4.5 * turn) for turn, photo in enumerate(photos)]
    return write_video(path, scene(walks, 4.5 * len(walks) + 0.5))


def play(deployment, videos):
    """Into Kafka as fast as they decode, as ingest would send them."""
    bus = deployment.site.resources.adapters.open_bus()
    find = partial(find_turn, deployment.site.stack.detector)
    for video in videos:
        recording = Recording(Camera(name=video.stem, url=str(video)), video.name, find_turn=find)
        recording.play(bus, 1, threading.Event(), lambda _: None)
    bus.flush()
    bus.disconnect()
    deployment.drain()


def retrain(site):
    request_retrain(site.resources.context)
    eventually(lambda: not is_retrain_requested(site.resources.context), 180)


def test_two_days_give_the_visits_and_names_of_an_embedded_site(neural_deployment, lfw, room, weights, tmp_path):
    deployment, site = neural_deployment, neural_deployment.site
    for day in (1, 2):
        make_site(lfw, tmp_path / str(day), day=day, people=6, seconds=14, cameras=["hall"], background=room)
    site.enroll(tmp_path / "1/people")
    deployment.serve("detect", "recognize", "record", "retrain")
    deployment.settle()
    with Site(tmp_path / "embedded", weights=weights) as embedded:
        embedded.enroll(tmp_path / "1/people")
        for day in "12":
            model, video = site.models()[0].version, tmp_path / day / "hall.mp4"
            eventually(lambda model=model: deployment.total("recognize", "model_version") == model)
            play(deployment, [video])
            embedded.scan(video, keep=True)
            since = Recording(Camera(name="hall", url=str(video)), "").connection
            ours, theirs = ([each for each in s.visits() if each.connection == since] for s in (site, embedded))
            assert len(paired(ours, theirs)) == len(ours) == len(theirs) >= 5
            assert [one.name for one, _ in paired(ours, theirs)] == [other.name for _, other in paired(ours, theirs)]
            assert {each.model for each in ours} == {model}
            retrain(site)
            embedded.retrain()
            assert [(p.name, p.learned) for p in site.people()] == [(p.name, p.learned) for p in embedded.people()]
    assert site.models()[0].kind == "retrain"
    assert sum(person.learned for person in site.people()) > 0


def test_no_fault_loses_a_visit_or_stores_one_twice(neural_deployment, photos, tmp_path):
    deployment = neural_deployment
    enrol(deployment.site, photos)
    deployment.serve("record", "recognize", "recognize", "detect", "detect", "ingest", "ingest")
    clips = {
        name: procession(tmp_path / "clip.mp4", photos[name][1:3]).rename(tmp_path / name) for name in ("Bea", "Cy")
    }
    deployment.settle()
    with deployment.servers.sql(deployment.name) as connection:
        eventually(lambda: connection.execute("SELECT count(*) FROM leases").fetchone() == (2,))
    add_cameras(deployment.site, {name: looped(clip, clip.with_suffix(".mp4"), 900) for name, clip in clips.items()})
    eventually(lambda: all_up(deployment))
    assert [replica.metric("camera_up") for replica in deployment.alive("ingest")] == [1, 1]
    with Probe(deployment, photos["Di"][1]) as probe:
        assert len(list(disturb(deployment, probe))) == 9
    expected, stored = audit(deployment)
    assert stored == expected
    assert sum(visit.name == visit.camera for visit in deployment.site.visits()) >= 10
    assert sum(deployment.total(service, "dead_letters_total") for service in ("detect", "recognize", "record")) == 0
    deployment.assert_discreet()


def test_every_service_reports_and_stops_and_naming_goes_on_without_the_stores(deployment, servers, photos):
    site = deployment.site
    enrol(site, photos)
    servers.postgres.stop()
    early = deployment.serve("record")
    eventually(lambda: "start-up is waiting" in early.running.stderr)
    assert (early.get("/healthz").status_code, early.health()) == (503, "starting")
    servers.postgres.start()
    deployment.serve(*(service for service in SERVICES if service != "record"))
    deployment.settle()
    monitored = [replica for replica in deployment.replicas if replica.service != "dashboard"]
    eventually(lambda: all(replica.health() == "ok" for replica in monitored))
    assert deployment.alive("dashboard")[0].get("/healthz").is_success
    eventually(
        lambda: sorted(s for p in process_statuses(site.resources.status_cache) for s in p.services) == sorted(SERVICES)
    )
    with Probe(deployment, photos["Bea"][0]) as probe:
        servers.postgres.stop()
        servers.redis.stop()
        connection = probe.send()
        eventually(lambda: early.health() == "waiting" and early.metric("lag_messages"))
        servers.postgres.start()
        assert {visit.name for visit in eventually(lambda: probe.stored(connection))} == {"Bea"}
        eventually(lambda: early.metric("unbuffered_visits_total") == 4)
        servers.redis.start()
    assert early.metric("messages_total") == early.metric("handling_seconds_count") > 0
    deployment.assert_discreet()
    assert [replica.stop() for replica in deployment.replicas] == [0] * len(SERVICES)
    for replica in monitored:
        assert {line["service"] for line in replica.logs} == {replica.service}
        assert replica.logs[-1]["message"] == "stopped"


def test_serve_never_falls_back_to_the_built_in_stack(deployment):
    replica = deployment.serve("detect")
    assert replica.running.process.wait(120) == 1
    assert "weights install --built-in" in replica.logs[-1]["message"]
    assert deployment.site.models() == []


def test_a_retrainer_frozen_past_its_lease_publishes_nothing_stale(neural_deployment, photos):
    deployment, site = neural_deployment, neural_deployment.site
    enrol(site, photos)
    pass_by(site, [photo for files in photos.values() for photo in files[1:5]])
    first = deployment.serve("retrain")
    deployment.serve("recognize", "recognize")
    deployment.settle()
    with deployment.servers.redis.frozen(), deployment.servers.sql(deployment.name) as connection:
        request_retrain(site.resources.context)
        parent = psutil.Process(first.running.process.pid)
        (child,) = eventually(parent.children)
        # It has read the model that it will build on, and is waiting for the buffer.
        redis = deployment.servers.ports["redis"]
        while not any(each.raddr and each.raddr.port == redis for each in child.net_connections()):
            pass
        child.suspend()
        parent.suspend()
        connection.execute("UPDATE leases SET expires = 0")
    try:
        deployment.serve("retrain")
        eventually(lambda: not is_retrain_requested(site.resources.context), 180)
        theirs = site.models()[0]
        site.forget(FORGOTTEN)
    finally:
        child.resume()
    eventually(lambda: child.status() == psutil.STATUS_ZOMBIE, 180)
    parent.resume()
    models = site.models()
    assert (theirs.kind, theirs.checksum) in [(model.kind, model.checksum) for model in models]
    assert [model.version for model in models] == list(range(len(models), 0, -1))
    assert models[0].record["people"] == len(photos) - 1
    assert [face.person for face in site.identify(photos[FORGOTTEN][0])] == [None]
    eventually(lambda: deployment.total("recognize", "model_version") == 2 * models[0].version)


def test_a_model_reaches_every_listener_by_announcement_alone(deployment, photos, monkeypatch):
    monkeypatch.setattr(cluster, "MODEL_CHECK_SECONDS", 10**6)
    deployment.site.enroll(photos["Bea"][0], name="Bea")
    resources = deployment.site.resources
    listeners = [resources.current_model(), resources.current_model()]
    with Runtime(resources.adapters.open_bus()) as runtime:
        for listener in listeners:
            resources.adapters.follow_models(runtime, listener.refresh)
        for name in ("Cy", "Di"):
            deployment.cli("enroll", "--name", name, photos[name][0])
            eventually(lambda: {each.published.version for each in listeners} == {deployment.site.models()[0].version})


def test_forgetting_reaches_the_servers_and_no_replay_undoes_it(deployment, servers, photos, tmp_path):
    site, cli = deployment.site, deployment.cli
    enrol(site, photos)
    video = procession(tmp_path / "door.mp4", [photos[FORGOTTEN][0], photos["Bea"][0]])
    assert {each["person"] for each in cli.json("run", video) if each["ended"]} == {FORGOTTEN, "Bea"}
    assert [each["person"] for each in cli.json("scan", video)] == [FORGOTTEN, "Bea"]
    findings = {each["check"]: each["status"] for each in cli.json("doctor")}
    assert [findings[check] for check in ("kafka", "redis", "postgresql")] == ["ok"] * 3
    (theirs,) = site.visits(person=FORGOTTEN)
    with servers.sql(deployment.name) as connection:
        connection.execute("ANALYZE; CHECKPOINT")
        (folder,) = connection.execute(
            "SELECT 'base/' || oid FROM pg_database WHERE datname = current_database()"
        ).fetchone()
        (jpeg,) = connection.execute("SELECT jpeg FROM crops WHERE visit = %s", [theirs.id]).fetchone()
        traces = [b"Quaggle", b"quaggle", jpeg[1000:1064]]
        assert all(servers.postgres.holds(trace, folder) for trace in traces)
        servers.redis.stop()
        assert "not finished" in cli("people", "forget", FORGOTTEN, "--yes", status=1).stderr
        servers.redis.start()
        cli("people", "forget", FORGOTTEN, "--yes")
        connection.execute("CHECKPOINT")
    assert not any(servers.postgres.holds(trace, folder) for trace in traces)
    assert site.resources.context.buffer.crop(theirs.id) is None
    with servers.admin() as admin:
        admin.delete_groups([f"{deployment.name}.{service}" for service in ("detect", "recognize", "record")])
    deployment.serve("detect", "recognize")
    deployment.settle()
    eventually(lambda: deployment.total("recognize", "messages_total") >= 4)
    deployment.serve("record")
    deployment.drain()
    assert [visit.name for visit in site.visits()] == ["Bea"]
    eventually(lambda: site.resources.context.buffer.crop(theirs.id) is None, 120)
