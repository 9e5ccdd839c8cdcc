"""What only the Kafka bus promises."""

import contextlib
import os
import threading

import pytest
from kafka.admin import ConfigResource
from prometheus_client import REGISTRY

from eigenwatch.bus.kafka import consumer, sender
from eigenwatch.bus.kafka.broker import KafkaBroker
from eigenwatch.bus.kafka.bus import KafkaBus
from eigenwatch.common.codec import pack, unpack
from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.messages import TOPICS, StreamEnd
from eigenwatch.settings.cluster import Cluster
from eigenwatch.site.runtime import Runtime
from tests.support.cluster.messages import Collector, Tally, frame
from tests.support.cluster.servers import USER
from tests.support.commands import eventually, free_port

pytestmark = pytest.mark.cluster


def broker_for(servers, /, **kafka):
    return KafkaBroker(Cluster(**servers.new_site(**kafka)), servers.folder)


def publish(broker, messages):
    bus = KafkaBus(broker)
    for message in messages:
        bus.publish(message)
    eventually(lambda: is_flushed(bus))
    bus.disconnect()


def is_flushed(bus):
    with contextlib.suppress(UnavailableError):
        bus.flush()
        return True


def test_frames_leave_the_disk_within_15_minutes_verdicts_wait_over_a_day_and_both_follow_the_settings(servers):
    site = servers.new_site()

    def described(**kafka):
        KafkaBroker(Cluster(**site | {"kafka": site["kafka"] | kafka}), servers.folder).describe()
        with servers.admin() as admin:
            names = [name for name in admin.list_topics() if name.startswith(site["name"])]
            configs = admin.describe_configs([ConfigResource("TOPIC", name) for name in names])["topic"]
            return {
                topic["name"].partition(".")[2]: {key: each["value"] for key, each in configs[topic["name"]].items()}
                | {"partitions": len(topic["partitions"])}
                for topic in admin.describe_topics(names)
            }

    topics, brokers_check = described(), 300_000
    assert topics.pop("models")["cleanup.policy"] == "compact"
    assert topics.keys() == {"frames", "faces", "visits", "state", "dead-letters"}
    assert all(int(topics.pop(name)["retention.ms"]) > 86_400_000 for name in ("visits", "dead-letters"))
    for configs in topics.values():
        life = sum(int(configs[key]) for key in ("retention.ms", "segment.ms", "file.delete.delay.ms"))
        assert life + brokers_check <= 15 * 60_000
    wanted = {"retention.ms": "120000", "partitions": 6}
    eventually(lambda: wanted.items() <= described(retention_minutes=2, partitions=6)["faces"].items())


def test_a_face_leaves_the_disk_under_a_steady_trickle_and_what_expired_unread_is_counted(servers):
    broker, face = broker_for(servers, retention_minutes=0.05, partitions=1), os.urandom(64)
    folder, indexes = f"{broker.name('frames')}-0", iter(range(1, 10**6))
    before = REGISTRY.get_sample_value("eigenwatch_expired_messages_total", {"service": "detect"}) or 0
    with Runtime(KafkaBus(broker)) as runtime:
        runtime.bus.publish(frame("door", 0, face))
        eventually(lambda: servers.records(broker.name("frames")) and servers.kafka.holds(face, folder))

        def trickle():
            runtime.bus.publish(frame("door", next(indexes)))
            return True

        eventually(lambda: trickle() and not servers.kafka.holds(face, folder))
        runtime.consume("detect", "frames", [service := Collector()])
        eventually(lambda: trickle() and service.messages)
    counted = REGISTRY.get_sample_value("eigenwatch_expired_messages_total", {"service": "detect"}) - before
    assert counted == service.messages[-1].index + 1 - len(service.messages) > 0


def test_state_moves_with_the_committed_offset_and_the_rest_is_done_again(servers):
    broker = broker_for(servers)
    cameras = [f"camera {number}" for number in range(6)]
    bus, first = KafkaBus(broker), Tally()
    member = bus.consumer("frames", first)

    def handle(indexes):
        publish(broker, (frame(camera, index) for index in indexes for camera in cameras))
        wanted = dict.fromkeys(cameras, indexes.stop)

        def is_handled():
            for message in member.poll():
                first.handle(message)
            return first.counts == wanted

        eventually(is_handled)

    handle(range(10))
    eventually(lambda: member.commit() or servers.committed(broker.name("detect")) == 60)
    handle(range(10, 15))  # and it dies before committing these
    member.close()
    bus.disconnect()
    publish(broker, (frame(camera, index) for index in range(15, 20) for camera in cameras))
    with Runtime(KafkaBus(broker)) as runtime:
        runtime.consume("detect", "frames", [second := Tally()])
        eventually(lambda: second.counts == dict.fromkeys(cameras, 20))
    answers = [unpack(record.value, TOPICS["faces"]) for record in servers.records(broker.name("faces"))]
    assert sorted((int(faces.id), faces.revision) for faces in answers) == [
        (index, index + 1) for index in range(10, 20) for _ in cameras
    ]
    assert servers.committed(broker.name("detect")) == 120


def test_no_offset_is_committed_while_the_outputs_are_unconfirmed(servers, monkeypatch):
    broker = broker_for(servers)
    publish(broker, [frame("door", 0)])
    site = Cluster(**servers.new_site(servers=f"127.0.0.1:{free_port()}"))
    inputs, outputs = KafkaBus(broker), KafkaBus(KafkaBroker(site, servers.folder))
    monkeypatch.setattr(outputs, "consumer", inputs.consumer)
    monkeypatch.setattr(outputs, "close", inputs.close)
    with pytest.raises(UnavailableError), Runtime(outputs) as runtime:
        runtime.consume("detect", "frames", [service := Tally()])
        eventually(lambda: service.counts and runtime.loops[0].is_waiting)
        runtime.give_up.set()
    inputs.disconnect()
    assert servers.committed(broker.name("detect")) == 0


def test_bad_messages_become_dead_letters_with_their_reasons(servers):
    class Fussy(Collector):
        def handle(self, message):
            if message.regions:
                message.regions[0].picture.pixels  # noqa: B018
            return super().handle(message)

    broker = broker_for(servers)
    broker.describe()
    bad = [b"\xc1 no message", pack({"type": "frame.99"}), None, pack(frame("door", 0, b"no JPEG"))]
    with servers.producer() as producer:
        for value in (*bad, pack(frame("door", 1))):
            producer.send(broker.name("frames"), value, b"door")
    publish(broker, [frame("door", 2, bytes(31_000_000))])
    with Runtime(KafkaBus(broker)) as runtime:
        runtime.consume("detect", "frames", [service := Fussy()])
        eventually(lambda: service.indexes("door") == [1])
    too_large, *letters = servers.records(broker.name("dead-letters"))
    assert dict(too_large.headers)["reason"] == b"over the limit of 30 MB"
    assert [letter.value for letter in letters] == [b""] * len(bad), "frames must not outlast their own topic"
    headers = [dict(letter.headers) for letter in letters]
    assert b"frame.99" in headers[1]["reason"]
    assert b"not valid JPEG" in headers[3]["reason"]
    assert headers[3]["origin"].startswith(broker.name("frames").encode())


def test_with_the_broker_frozen_frames_are_shed_and_counted_and_sending_recovers(servers, monkeypatch):
    monkeypatch.setattr(sender, "CAPACITY_BYTES", 1_000_000)
    monkeypatch.setattr(sender, "BATCH_BYTES", 200_000)
    broker, picture = broker_for(servers), os.urandom(50_000)
    bus, end = KafkaBus(broker), StreamEnd(camera="busy", connection="old", gap=True)
    bus.publish(frame("quiet", 0))
    eventually(lambda: is_flushed(bus))
    with servers.kafka.frozen():
        shed = bus.offer(frame("quiet", 1))
        eventually(bus.is_waiting)
        shed += bus.offer(frame("quiet", 2)) + bus.offer(end)
        shed += sum(bus.offer(frame("busy", index, picture)) for index in range(300))
        assert not is_flushed(bus)
    eventually(lambda: is_flushed(bus) and not bus.is_waiting())
    bus.disconnect()
    arrived = [unpack(record.value, TOPICS["frames"]) for record in servers.records(broker.name("frames"))]
    assert [message.index for message in arrived if message.camera == "quiet"] == [0, 1, 2]
    busy = [message for message in arrived if message.camera == "busy"]
    assert busy[0] == end
    assert [message.index for message in busy[1:]] == list(range(shed, 300))
    assert 275 <= shed < 300


def test_after_a_long_outage_both_ends_connect_anew_and_nothing_is_missing(servers, monkeypatch):
    monkeypatch.setattr(sender, "HOPELESS", 1)
    monkeypatch.setattr(consumer, "HOPELESS", 1)
    threads = set(threading.enumerate())
    with Runtime(KafkaBus(broker_for(servers))) as runtime:
        runtime.consume("detect", "frames", [service := Tally()])
        runtime.bus.publish(frame("door", 0))
        eventually(lambda: service.counts)
        servers.kafka.kill()
        for index in range(1, 20):
            runtime.bus.publish(frame("door", index))
        eventually(lambda: runtime.bus.is_waiting() and runtime.loops[0].is_waiting)
        monkeypatch.undo()  # or a broker that is slow to wake would be given up on too, and get the batch twice
        servers.kafka.start()
        eventually(lambda: service.counts == {"door": 20} and not runtime.is_waiting(), 120)
    eventually(lambda: set(threading.enumerate()) <= threads)


def test_tls_and_sasl_work_and_a_failure_names_its_cause_and_leaves_no_thread(servers):
    secure = {"servers": f"127.0.0.1:{servers.ports['secure']}", "tls": True, "ca_file": servers.certificate.name}
    secure |= {"user": USER, "password": servers.password}
    broker = broker_for(servers, **secure)
    with Runtime(KafkaBus(broker)) as runtime:
        runtime.consume("detect", "frames", [service := Collector()])
        runtime.bus.publish(frame("door", 0))
        eventually(lambda: service.messages)
    threads = set(threading.enumerate())
    for change, cause in (
        ({"password": servers.password + "x"}, "check `user`, `password`"),
        ({"ca_file": None}, "certificate verify failed"),
        ({"ca_file": "missing.pem"}, "missing.pem"),
    ):
        with pytest.raises(EigenwatchError, match=cause) as caught:
            broker_for(servers, **secure | change).describe()
        assert servers.secret not in str(caught.value)
    assert set(threading.enumerate()) <= threads
