"""The HTTP API on a large site: every list and filter, alone and beside twenty open streams, one of them stalled.

    python -m benchmarks.api [--visits 1000000] [--site DIR] [--repeats 15] [--cluster]

Fills a site with made-up visits over 29 days, a full buffer and 200 people, serves its dashboard from another
process, and prints Markdown. `--site` keeps the site, to fill it only once. Times are whole HTTP requests.
"""

import contextlib
import itertools
import json
import multiprocessing
import socket
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.measure import parser_for, table
from eigenwatch.actions import accounts
from eigenwatch.common.types import Embedding, Traits
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.server import Server
from eigenwatch.learning.evidence import Sample
from eigenwatch.site import Site
from eigenwatch.storage import tables
from eigenwatch.storage.audit import log_action
from eigenwatch.storage.buffer import MOST_ENTRIES, BufferEntry
from eigenwatch.storage.outbox import add_event
from eigenwatch.storage.people import ensure_person
from eigenwatch.storage.samples import save_sample
from eigenwatch.storage.visits import iso_time
from tests.support.cluster.servers import Servers

PEOPLE, STRANGERS, CAMERAS, DAYS, DIMENSIONS = 200, 2000, 16, 29, 128
ENCODER = "neural:made-up"
TRAITS = Traits(width=90, sharpness=0.5, brightness=120, turn=0.1, grey=False, confidence=0.9)
STREAMS, EVENTS_A_SECOND = 20, 10


def fill(site: Site, count: int) -> None:
    random, now = np.random.default_rng(0), time.time()
    faces = random.standard_normal((PEOPLE + STRANGERS, DIMENSIONS))

    def embedding(who: int, camera: str = "") -> Embedding:
        vector = faces[who] + 0.6 * random.standard_normal(DIMENSIONS)
        return Embedding((vector / np.linalg.norm(vector)).astype(np.float32), TRAITS, camera)

    with site.resources.context.change() as change:
        people = [ensure_person(change.connection, f"Person {number}") for number in range(PEOPLE)]
        for who, number in itertools.product(range(PEOPLE), range(10)):
            origin: Any = "learned" if number else "enrolled"
            save_sample(change.connection, Sample(f"{who}-{number}", people[who], embedding(who), origin), b"")
        change.start_afresh("first", "made up", ENCODER)
        log_action(change.connection, "benchmark", "enrol", *people * 50)
    for first in range(0, count, 50_000):
        numbers = range(first, min(first + 50_000, count))
        rows = [made_up(random, people, now - (1 - number / count) * DAYS * 86400) for number in numbers]
        pictures = [{"visit": r["id"], "named": bool(r["person"]), "stored": r["stored"]} for r in rows]
        with site.resources.database.write() as connection:
            connection.execute(tables.visits.insert(), rows)
            connection.execute(tables.crops.insert().values(size=0, traits=b"", jpeg=b""), pictures)
    entries = []
    for row in rows[-MOST_ENTRIES:]:
        who = people.index(row["person"]) if row["person"] else PEOPLE + random.integers(STRANGERS)
        facts = {key: row[key] for key in ("id", "stored", "model", "person", "nearest")}
        entries.append(
            (BufferEntry(encoder=ENCODER, embeddings=[embedding(who, row["camera"])], time=row["start"], **facts), b"")
        )
    site.resources.context.buffer.put(entries)


def made_up(random: np.random.Generator, people: list[str], start: float) -> dict[str, Any]:
    """The first people and cameras are common, and the last are rare."""
    nearest, camera = people[int(PEOPLE * random.random() ** 4)], f"camera {int(CAMERAS * random.random() ** 3)}"
    score = random.normal(5, 2.5)
    verdict = "unusable" if random.random() < 0.03 else "named" if score > 4 else "unknown"
    seen = {"id": random.bytes(10).hex(), "camera": camera, "connection": "1", "box": [0, 0, 90, 90], "beside": []}
    when = {"start": start, "end": start + 3, "stored": start, "ended": True, "moving": True}
    who = {"verdict": verdict, "person": nearest if verdict == "named" else None, "nearest": nearest, "score": score}
    why = {"threshold": 4.0, "reason": "made up", "model": 1, "authority": "live", "revision": 1, "live_revision": 1}
    return seen | when | who | why


def serve(folder: Path, settings: dict[str, Any], ports: Any, stop: Any) -> None:
    with Site(folder, dashboard={"port": 0, "requests_per_second": 10_000}, **settings) as site:
        server = Server(Backend(site.resources.context, site.resources.status_cache, folder, lambda: None))
        ports.put(server.port)
        server.run(stop)


def requests(site: Site) -> dict[str, list[str]]:
    """Every combination of the filters, with common, rare and absent values."""
    middle = time.time() - DAYS * 86400 / 2
    common, rare = (site.person(f"Person {number}").id for number in (0, PEOPLE - 1))
    choices = [
        [{}, {"person": common}, {"person": rare}, {"person": "nobody"}],
        [{}, {"camera": "camera 0"}, {"camera": f"camera {CAMERAS - 1}"}, {"camera": "nowhere"}],
        [{}, {"verdict": "named"}, {"verdict": "unusable"}],
        [{}, {"since": iso_time(middle - 86400), "until": iso_time(middle)}, {"after": f"{middle}_0"}],
    ]
    filters = [{key: each[key] for each in chosen for key in each} for chosen in itertools.product(*choices)]
    single = ["visits?limit=500", "people", "people?search=199", "review", "named-share", "named-share?days=30"]
    single += ["models", "cameras", "audit", "health"]
    filtered = {f"`visits`, {len(filters)} filters": [f"visits?{httpx.QueryParams(each)}" for each in filters]}
    return filtered | {f"`{path}`": [path] for path in single}


def timed(client: httpx.Client, paths: list[str], repeats: int) -> list[float]:
    """The median and the slowest, in ms."""

    def once(path: str) -> float:
        began = time.perf_counter()
        client.get(path).raise_for_status()
        return 1000 * (time.perf_counter() - began)

    times = [[once(path) for _ in range(repeats if len(paths) == 1 else 3)] for path in paths]
    return [statistics.median(itertools.chain(*times)), max(itertools.chain(*times))]


@contextlib.contextmanager
def open_streams(site: Site, client: httpx.Client) -> Iterator[list[float]]:
    """Gives the delays from an event's commit to its reaching each listener, in ms."""
    sent: list[float] = []
    delays: list[float] = []
    stop, ready = threading.Event(), threading.Barrier(STREAMS)

    def listen() -> None:
        with client.stream("GET", "events") as response:
            for line in response.iter_lines():
                if line == "event: ready":
                    ready.wait(60)
                elif line.startswith("data: ") and (id := json.loads(line[6:]).get("id", "")).startswith("mark"):
                    if id == "mark-end":
                        return
                    delays.append(1000 * (time.perf_counter() - sent[int(id[5:])]))

    def emit(*ids: str) -> None:
        with site.resources.database.write() as connection:
            for id in ids:
                add_event(connection, "removal", visit=id)

    def talk() -> None:
        while not stop.wait(1 / EVENTS_A_SECOND):
            sent.append(time.perf_counter())
            emit(f"mark-{len(sent) - 1}")
        emit("mark-end")

    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.connect(("127.0.0.1", client.base_url.port))
        token = client.headers["authorization"]
        stalled.sendall(f"GET /api/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: {token}\r\n\r\n".encode())
        stalled.recv(1)
        emit(*["x" * 100_000] * 80)  # fills its socket, so that the server cannot write to it
        time.sleep(2)
        threads = [threading.Thread(target=listen, daemon=True) for _ in range(STREAMS - 1)]
        for thread in threads:
            thread.start()
        ready.wait(60)
        (talker := threading.Thread(target=talk, daemon=True)).start()
        try:
            yield delays
        finally:
            stop.set()
            for thread in [talker, *threads]:
                thread.join(60)
    assert len(delays) == len(sent) * (STREAMS - 1), "a listener missed events"


def measure(site: Site, client: httpx.Client, server: psutil.Process, repeats: int) -> None:
    client.get("session").raise_for_status()
    idle = server.cpu_percent(5)
    wanted = requests(site)
    alone = {name: timed(client, paths, repeats) for name, paths in wanted.items()}
    with open_streams(site, client) as delays:
        beside = {name: timed(client, paths, repeats) for name, paths in wanted.items()}
    rows = [(name, *map(round, alone[name] + beside[name])) for name in wanted]
    table(("Request", "Median, ms", "Slowest", "Median with 20 streams", "Slowest"), rows)
    print(f"\nAn event reached a listener in {statistics.median(delays):.0f} ms, and at most {max(delays):.0f} ms.")
    print(f"The idle server used {idle:.1f}% of a core.")


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--visits", type=int, default=1_000_000)
    parser.add_argument("--site", type=Path)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--cluster", action="store_true", help="on local Kafka, Redis and PostgreSQL")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        settings = {"cluster": stack.enter_context(Servers()).new_site()} if options.cluster else {}
        site = stack.enter_context(Site(options.site or stack.enter_context(tempfile.TemporaryDirectory()), **settings))
        if site.resources.encoder() is None:
            fill(site, options.visits)
        elif site.resources.encoder() != ENCODER:
            parser.error("--site must be a new folder, or one that this script filled")
        account, token = accounts.add_token(site.resources.context, f"benchmark {time.time()}", "admin")
        context = multiprocessing.get_context("spawn")
        ports, stop = context.Queue(), context.Event()
        (server := context.Process(target=serve, args=(site.folder, settings, ports, stop))).start()
        try:
            url, headers = f"http://127.0.0.1:{ports.get(timeout=120)}/api/", {"Authorization": f"Bearer {token}"}
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                measure(site, client, psutil.Process(server.pid), options.repeats)
        finally:
            stop.set()
            server.join()
            accounts.remove_token(site.resources.context, account.id)


if __name__ == "__main__":
    main()
