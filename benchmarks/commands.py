"""Every short command, the Python API and the HTTP API, on a usual site and on one ten times the size.

    python -m benchmarks.commands WEIGHTS FACES [--video FILE] [--peer-python PYTHON] [--photos 1000] [--cluster]

FACES holds a folder per person. The large site enrols `--photos` photos and buffers as many; the usual one a tenth.
"""

import contextlib
import itertools
import shutil
import statistics
import tempfile
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import httpx
import numpy as np
from msgspec.structs import replace

from benchmarks.measure import PEERS, Product, add_peer_option, cost, parser_for, table
from eigenwatch import Site
from eigenwatch.actions.photo_faces import faces_in
from eigenwatch.learning.evidence import Sample
from eigenwatch.storage.people import ensure_person
from eigenwatch.storage.samples import Pictured, save_samples
from eigenwatch.vision.features import unit
from tests.support.cluster.deployment import Replica, variables_for
from tests.support.cluster.servers import Servers
from tests.support.commands import Command, eventually

CROWD = 10_000
Timings = Iterator[tuple[str, float]]


@dataclass(frozen=True)
class Inputs:
    people: Path
    others: Path
    video: Path | None

    @property
    def photos(self) -> list[Path]:
        return sorted(self.others.rglob("*.*"))


def lay_out(faces: Path, count: int, folder: Path) -> tuple[Path, Path]:
    """One photo each of `count` people, and as many other photos."""
    people = sorted(
        (sorted(person.iterdir()) for person in faces.iterdir() if person.is_dir()), key=lambda f: (-len(f), f)
    )
    others = [file for rank in range(1, 20) for files in people for file in files[rank : rank + 1]]
    for kind, files in (("people", [files[0] for files in people]), ("others", others)):
        for file in files[:count]:
            (folder / kind / file.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / kind / file.parent.name / file.name)
    return folder / "people", folder / "others"


def typical(call: Callable[[], object], repeats: int = 3) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=repeats))


def time_commands(product: Product, inputs: Inputs) -> Timings:
    photo, name, backup = inputs.photos[0], min(inputs.people.iterdir()).name, f"{product.site}-backup.zip"
    product("weights", "install", product.weights or "--built-in")  # creates the site
    yield "`enroll` of the folder", product("enroll", inputs.people).seconds
    yield "`identify` of the folder", product("identify", inputs.others).seconds
    yield "`--help`", typical(lambda: product("--help"))
    yield "`identify` of one photo", typical(lambda: product("identify", photo))
    yield "`enroll` of one more", product("enroll", "--name", "One more", photo).seconds
    yield "`identify --keep` of the folder", product("identify", "--keep", inputs.others).seconds
    if inputs.video:
        yield "`scan --keep` of one video", product("scan", "--keep", inputs.video).seconds
    yield "`retrain`", product("retrain").seconds
    yield "`models rollback`", product("models", "rollback", "3").seconds
    listings = ("people list", "models list", "models show", "cameras list", "users list", "visits", "audit", "doctor")
    yield "The slowest listing, or `doctor`", max(product(*listing.split()).seconds for listing in listings)
    yield "`people export`", product("people", "export", name, f"{product.site}-export.zip").seconds
    yield "`backup`", product("backup", backup).seconds
    yield "`restore`", product("restore", backup, "--replace").seconds
    yield "`people forget`", product("people", "forget", name, "--yes").seconds


def time_python(product: Product, inputs: Inputs) -> Timings:
    photos = itertools.cycle(inputs.photos[1:])
    with mock.patch.dict("os.environ", product.variables), Site() as site:
        yield "`Site.identify` of one photo", typical(lambda: list(site.identify(next(photos))), 15)
        yield "`Site.enroll` of one more", typical(lambda: site.enroll(next(photos), name="By Python"), 5)
        yield "`Site.people`", typical(site.people)
        yield "`Site.retrain`", typical(site.retrain, 1)


def time_http(product: Product, inputs: Inputs) -> Timings:
    photos = itertools.cycle(inputs.photos[::-1])
    token = product("tokens", "add", "benchmark", "--role", "admin").output.strip()
    with Command(product.site, **product.variables) as cli:
        run = Replica("run", cli.start("run", "--port", "0"))
        eventually(lambda: run.get("/healthz").is_success)
        with httpx.Client(base_url=run.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:

            def post(path: str, **data: str) -> None:
                answer = client.post(path, data=data, files={"photo": next(photos).read_bytes()}, timeout=60)
                if answer.status_code != 422:  # a photo may be refused
                    answer.raise_for_status()

            yield "`POST /api/faces`", typical(lambda: post("/api/faces"), 15)
            yield "`POST /api/people`", typical(lambda: post("/api/people", name="By HTTP"), 5)
            yield "`GET /api/people`", typical(lambda: client.get("/api/people").raise_for_status(), 15)


def time_crowd(product: Product, inputs: Inputs) -> Timings:
    """Made-up people join the real ones."""
    random = np.random.default_rng(0)
    with mock.patch.dict("os.environ", product.variables), Site() as site:
        face, missing = faces_in(site.stack, inputs.photos[0])[0], CROWD - len(site.people())
        with site.resources.context.change() as change:
            made_up = []
            for number in range(missing):
                embedding = replace(face.embedding, vector=unit(random.standard_normal(len(face.embedding.vector))))
                person = ensure_person(change.connection, f"Person {number}")
                made_up.append(Pictured(Sample(person, person, embedding, "enrolled"), face.crop.jpeg))
            save_samples(change.connection, made_up)
            change.rebuild("enrol", "made up")
    photos = iter(inputs.photos[10:])
    yield "`enroll` of one more", typical(lambda: product("enroll", "--name", "The latest", next(photos)))
    yield "`identify` of one photo", typical(lambda: product("identify", next(photos)))


def time_all(product: Product, inputs: Inputs) -> dict[str, float]:
    return {
        label: seconds for run in (time_commands, time_python, time_http) for label, seconds in run(product, inputs)
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--video", type=Path, help="a recording to scan")
    add_peer_option(parser)
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--cluster", action="store_true", help="also on local Kafka, Redis and PostgreSQL")
    args = parser.parse_args()
    columns, peers, sizes = {}, [], (args.photos // 10, args.photos)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        scratch = Path(name)
        inputs = {size: Inputs(*lay_out(args.faces, size, scratch / str(size)), args.video) for size in sizes}
        for size, given in inputs.items():
            columns[f"Neural, {size}"] = ours = time_all(neural := Product(scratch / f"n{size}", args.weights), given)
            for command, photos in (("enroll", given.people), ("identify", given.others)):
                peer = cost([args.peer_python, PEERS, "photos", args.weights, photos]).seconds
                seconds = ours[f"`{command}` of the folder"]
                peers.append((f"`{command}` of {size} photos", seconds, peer, peer / seconds))
        crowd = list(time_crowd(neural, given))
        for size, given in inputs.items():
            columns[f"Built in, {size}"] = time_all(Product(scratch / f"b{size}", None), given)
        servers = stack.enter_context(Servers()) if args.cluster else None
        for size, given in inputs.items() if servers else ():
            variables = variables_for({"cluster": servers.new_site()})
            columns[f"Cluster, {size}"] = time_all(Product(scratch / f"c{size}", args.weights, **variables), given)
    table(("Seconds", *columns), [(label, *(column[label] for column in columns.values())) for label in ours])
    table(("Seconds", "Eigenwatch", "OpenCV loop", "Times as fast"), peers)
    table((f"With {CROWD:,} people", "Seconds"), crowd)


if __name__ == "__main__":
    main()
