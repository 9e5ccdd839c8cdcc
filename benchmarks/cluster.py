"""The cluster against the embedded mode, its size for many cameras, and its recovery from faults.

    python -m benchmarks.cluster SITE WEIGHTS [--day2 SITE] [--only compare|faults]

SITE is a simulated site. Its videos play as cameras, at their own speed. Prints Markdown tables.
"""

import contextlib
import json
import math
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.measure import parser_for, table
from eigenwatch.actions.schedule import is_retrain_requested, request_retrain
from eigenwatch.demo.faces import orl_photos
from eigenwatch.pipeline.ingest.source import Source
from eigenwatch.settings.cluster import Kafka
from eigenwatch.site import Site
from eigenwatch.site.running.services import SERVICES
from tests.support.cluster.comparing import paired
from tests.support.cluster.deployment import Deployment, Replica, add_cameras, variables_for
from tests.support.cluster.faults import Probe, all_up, audit, disturb
from tests.support.cluster.servers import Servers
from tests.support.commands import Command, eventually
from tests.support.looping import looped

DEFAULTS = Kafka(servers="localhost")
FAULT_SECONDS = 400  # of footage, which outlasts the faults
HEADROOM = 0.7  # of a core that sizing counts on


def play(site, videos, meters):
    """Plays the videos as cameras. Gives the CPU seconds that each meter counted, and the seconds of footage."""
    with contextlib.ExitStack() as stack:
        seconds = max(stack.enter_context(contextlib.closing(Source(str(video)))).seconds for video in videos)
    before = {name: meter() for name, meter in meters.items()}
    add_cameras(site, {video.stem: video for video in videos})
    time.sleep(seconds + 4)
    counts = []
    while len(counts) < 2 or counts[-1] != counts[-2] or not all(visit.ended for visit in site.visits()):
        counts.append(sum(visit.revision for visit in site.visits()))
        time.sleep(1)
    return {name: meter() - before[name] for name, meter in meters.items()}, seconds


def embedded(folder, footage, settings):
    with Command(folder / "embedded", **variables_for(settings)) as cli, Site(cli.site, **settings) as site:
        site.enroll(footage / "people")
        run = Replica("run", cli.start("run", "--port", "0"))
        eventually(lambda: run.get("/healthz").is_success)
        time.sleep(3)
        cpu, _ = play(site, sorted(footage.glob("*.mp4")), {"run": run.cpu})
        return list(site.visits()), cpu["run"]


def server_meters(servers):
    """Containers have none."""

    def meter(pid):
        return lambda: sum(sum(p.cpu_times()[:4]) for p in (psutil.Process(pid), *psutil.Process(pid).children()))

    named = {"Kafka": servers.kafka, "Redis": servers.redis, "PostgreSQL": servers.postgres}
    return {name: meter(server.pid) for name, server in named.items() if hasattr(server, "pid")}


def compare(deployment, footage, embedded_visits, embedded_cpu):
    deployment.serve(*SERVICES)
    deployment.settle()
    time.sleep(3)
    meters = {replica.service: replica.cpu for replica in deployment.replicas} | server_meters(deployment.servers)
    videos = sorted(footage.glob("*.mp4"))
    cpu, seconds = play(deployment.site, videos, meters)
    visits, ours = list(deployment.site.visits()), sum(cpu[service] for service in SERVICES)
    pairs = paired(embedded_visits, visits)
    same = sum(one.name == other.name for one, other in pairs)
    rows = [
        ["Visits", len(embedded_visits), len(visits), f"{len(pairs)} are the same"],
        [
            "Named",
            *(sum(bool(v.name) for v in each) for each in (embedded_visits, visits)),
            f"{same / len(pairs):.1%} agree",
        ],
        ["CPU seconds", f"{embedded_cpu:.1f}", f"{ours:.1f}", f"{ours / embedded_cpu:.2f} times"],
    ]
    table(["", "Embedded", "Cluster", "Compared"], rows, f"{len(videos)} cameras for {seconds:.0f} s")
    size(deployment, cpu, seconds, [video.stem for video in videos])


def size(deployment, cpu, seconds, cameras):
    sent = {topic: Counter() for topic in ("frames", "faces", "visits", "state")}
    for topic, by_camera in sent.items():
        for record in deployment.servers.records(f"{deployment.name}.{topic}"):
            by_camera[record.key.decode()] += len(record.value) / seconds
    rows = [[name, *(f"{sent[topic][name] / 1e3:.1f}" for topic in ("frames", "faces", "visits"))] for name in cameras]
    table(["Camera", "frames", "faces", "visits"], rows, "Kilobytes a second")

    rows, counts = [], (1, 100, 1000)
    for name in ("ingest", "detect", "recognize", "record", "Kafka", "Redis", "PostgreSQL"):
        if name in cpu:
            each = cpu[name] / seconds / len(cameras)
            rows.append([f"{name}, cores", f"{each:.4f}", *(math.ceil(each * n / HEADROOM) for n in counts[1:])])
    rate = sum(sum(by_camera.values()) for by_camera in sent.values()) / len(cameras)
    kept = 60 * (DEFAULTS.retention_minutes + 6)
    rows.append(["Into Kafka, MB/s", *(f"{rate * n / 1e6:.3g}" for n in counts)])
    rows.append(["Kafka's disk for one copy, GB", *(f"{rate * n * kept / 1e9:.3g}" for n in counts)])
    writes = deployment.total("record", "messages_total") / seconds / len(cameras)
    busy = deployment.total("record", "handling_seconds_sum") / seconds / len(cameras)
    rows.append(["Visit writes a second", *(f"{writes * n:.3g}" for n in counts)])
    rows.append(["Share of the database's one writer", *(f"{busy * n:.1%}" for n in counts)])
    title = f"Sizing: this mix of cameras, with cores {HEADROOM:.0%} busy and idle cost included"
    table(["", "One camera", "100 cameras", "1,000 cameras"], rows, title)
    print(f"\nA visit write takes {1000 * busy / writes:.1f} ms, so the one writer is full at {1 / busy:,.0f} cameras.")


def second_day(deployment, footage):
    """Retrains on the first day's visits, then names the second day's with the model from before and after."""
    site, videos = deployment.site, sorted(footage.glob("*.mp4"))
    before = site.scan(*videos).visits
    request_retrain(site.resources.context)
    eventually(lambda: not is_retrain_requested(site.resources.context), 300)
    first_day = {visit.id for visit in site.visits()}
    play(site, videos, {})
    after = [visit for visit in site.visits() if visit.id not in first_day]
    truth = json.loads((footage / "truth.json").read_text())
    due = Counter((visit["camera"], visit["person"]) for visit in truth if visit["person"])
    rows = []
    for title, named in (
        ("Enrolment only", [(v.camera, v.person) for v in before]),
        ("After day 1", [(v.camera, v.name) for v in after]),
    ):
        given = Counter(each for each in named if each[1])
        rows.append([title, (given & due).total(), (given - due).total()])
    title = (
        f"Day 2, {due.total()} visits by enrolled people; model {site.models()[0].version} ({site.models()[0].kind})"
    )
    table(["Model", "Named", "Named beyond the truth"], rows, title)


def reload_seconds(deployment, photo):
    """From the commit of a new model until every recognizer uses it."""
    site, version = deployment.site, deployment.site.models()[0].version
    enrolling = deployment.cli.start("enroll", "--name", f"Extra {version}", photo)
    recognizers = deployment.alive("recognize")
    eventually(lambda: all(replica.metric("model_version") > version for replica in recognizers))
    seconds = time.time() - site.models()[0].created
    enrolling.process.wait()
    return seconds


def faults(deployment, footage, folder, photos):
    deployment.serve("record", "recognize", "recognize", "detect", "detect", "ingest", "ingest")
    deployment.settle()
    videos = sorted(footage.glob("*.mp4"))
    add_cameras(deployment.site, {video.stem: looped(video, folder / video.name, FAULT_SECONDS) for video in videos})
    eventually(lambda: all_up(deployment))
    rows = [["a new model, slowest of 5", f"{max(reload_seconds(deployment, photo) for photo in photos[1:6]):.1f}"]]
    with Probe(deployment, photos[0]) as probe:
        rows += [[fault, f"{seconds:.1f}"] for fault, seconds in disturb(deployment, probe)]
    table(["Event", "Seconds"], rows, "Recovery under load")
    expected, stored = audit(deployment)
    lost, extra = len(expected.keys() - stored.keys()), len(stored.keys() - expected.keys())
    print(f"\nOf {len(expected)} visits whose frames reached Kafka, {lost} were lost and {extra} stored twice.")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("weights", type=Path)
    parser.add_argument("--day2", type=Path, help="the same seed with --day 2, for the self-training loop")
    parser.add_argument("--only", choices=("compare", "faults"))
    options = parser.parse_args()
    footage, settings = (
        options.site.absolute(),
        {"weights": options.weights.absolute(), "retrain": {"automatic": False}},
    )
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        baseline = None if options.only == "faults" else embedded(folder, footage, settings)
        servers = stack.enter_context(Servers())

        def deploy(name):
            cluster = servers.new_site(partitions=DEFAULTS.partitions)
            deployment = Deployment(servers, folder / name, cluster=cluster, **settings)
            deployment.site.enroll(footage / "people")
            return deployment

        if baseline:
            with deploy("compare") as deployment:
                compare(deployment, footage, *baseline)
                if options.day2:
                    second_day(deployment, options.day2.absolute())
        if options.only != "compare":
            with deploy("faults") as deployment:
                faults(deployment, footage, folder, [photos[0] for photos in orl_photos().values()])


if __name__ == "__main__":
    main()
