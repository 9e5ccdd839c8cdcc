"""Forgetting a person on a large site, while another process goes on recording.

    python -m benchmarks.forgetting [--visits 1000000] [--people 150 10 0] [--cluster]

The site is that of `benchmarks.api`: made-up visits over 29 days, a full buffer and 200 people, the first of whom
come most often. The unnamed visits of the last 72 hours have an embedding and a 4 KB picture, and so do the visits
of the people who are forgotten. The retrain that follows is the running site's work, and is not timed.
"""

import contextlib
import itertools
import multiprocessing
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from sqlalchemy import select

from benchmarks.api import DIMENSIONS, ENCODER, TRAITS, fill
from benchmarks.measure import parser_for, table
from eigenwatch.actions.forgetting import forget
from eigenwatch.common.types import Embedding
from eigenwatch.site import Site
from eigenwatch.storage.embeddings import lacking_embedding, save_embeddings
from eigenwatch.storage.retention import enforce_retention
from eigenwatch.storage.tables import crops, visits
from eigenwatch.storage.visits import visit_ids_of
from tests.support.cluster.servers import Servers
from tests.support.visits import record, visit

VISITS_A_SECOND = 20
RANDOM = np.random.default_rng(0)


def made_up_embedding() -> Embedding:
    vector = RANDOM.standard_normal(DIMENSIONS).astype(np.float32)
    return Embedding(vector / np.linalg.norm(vector), TRAITS, "camera 0")


def add_faces(site: Site, people: list[str]) -> int:
    """Returns how many unnamed visits have one."""
    enforce_retention(site.resources.database, site.settings.keep, time.time())
    theirs = select(visits.c.id).where(visits.c.person.in_(people))
    with site.resources.database.write() as connection:
        for pictured in (crops.c.named.is_(False), crops.c.visit.in_(theirs)):
            connection.execute(crops.update().where(pictured).values(jpeg=RANDOM.bytes(4000), size=4000))
        unnamed = lacking_embedding(connection, None)
        save_embeddings(connection, ENCODER, {id: made_up_embedding() for id in unnamed})
    return len(unnamed)


def keep_recording(folder: Path, settings: dict[str, Any], waits: Any, stop: Any) -> None:
    with Site(folder, **settings) as site:
        for number in itertools.count():
            began = time.monotonic()
            record(site, replace(visit(f"live {number}"), embeddings=[made_up_embedding()], encoder=ENCODER))
            waits.put(time.monotonic() - began)
            if stop.wait(1 / VISITS_A_SECOND):
                return


def measure(site: Site, name: str, waits: Any) -> tuple[object, ...]:
    def waits_so_far() -> list[float]:
        return [waits.get(timeout=120) for _ in range(waits.qsize() + 1)]

    person = site.person(name).id
    with site.resources.database.read() as connection:
        theirs = len(visit_ids_of(connection, person))
    waits_so_far()
    began, cpu = time.monotonic(), time.process_time()
    forget(site.resources.context, person)
    took, cpu, seen = time.monotonic() - began, time.process_time() - cpu, waits_so_far()
    return theirs, took, cpu, len(seen), max(seen)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--visits", type=int, default=1_000_000)
    parser.add_argument("--people", type=int, nargs="+", default=[150, 10, 0], help="whom to forget, from 0 to 199")
    parser.add_argument("--cluster", action="store_true", help="on local Kafka, Redis and PostgreSQL")
    options = parser.parse_args()
    names = [f"Person {number}" for number in options.people]
    with contextlib.ExitStack() as stack:
        settings = {"cluster": stack.enter_context(Servers()).new_site()} if options.cluster else {}
        site = stack.enter_context(Site(stack.enter_context(tempfile.TemporaryDirectory()), **settings))
        fill(site, options.visits)
        unnamed = add_faces(site, [site.person(name).id for name in names])
        context = multiprocessing.get_context("spawn")
        waits, stop = context.Queue(), context.Event()
        (recorder := context.Process(target=keep_recording, args=(site.folder, settings, waits, stop))).start()
        stack.callback(recorder.join)
        stack.callback(stop.set)
        rows = [measure(site, name, waits) for name in names]
    columns = "Their visits", "Seconds", "CPU seconds", "Visits recorded meanwhile", "Longest write, s"
    table(columns, rows, f"{options.visits:,} visits, of which {unnamed:,} are unnamed faces")


if __name__ == "__main__":
    main()
