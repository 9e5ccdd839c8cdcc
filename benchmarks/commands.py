"""Every short command and the Python API, on a usual site and on one ten times the size.

    python -m benchmarks.commands WEIGHTS FACES [--peer-python PYTHON] [--photos 1000] [--cluster]

FACES holds a folder per person. The large site enrols `--photos` photos and buffers as many; the usual one a tenth.
"""

import argparse
import contextlib
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from benchmarks.measure import PEERS, Product, cost, table
from eigenwatch import Site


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


def time_all(product: Product, people: Path, others: Path) -> Iterator[tuple[str, float]]:
    photo = next(others.rglob("*.*"))
    name = min(people.iterdir()).name

    def typical(*arguments: object) -> float:
        return statistics.median(product(*arguments).seconds for _ in range(3))

    product("doctor")  # creates the site
    yield "`enroll` of the folder", product("enroll", people).seconds
    yield "`identify` of the folder", product("identify", others).seconds
    yield "`--help`", typical("--help")
    yield "`identify` of one photo", typical("identify", photo)
    yield "`enroll` of one more", product("enroll", "--name", "One more", photo).seconds
    product("identify", "--keep", others)
    yield "`retrain`", product("retrain").seconds
    yield "`models rollback`", product("models", "rollback", "2").seconds
    for listing in (("people", "list"), ("models", "list"), ("visits",), ("doctor",)):
        yield f"`{' '.join(listing)}`", typical(*listing)
    yield "`people export`", product("people", "export", name, f"{product.site}-export.zip").seconds
    yield "`backup`", product("backup", f"{product.site}-backup.zip").seconds
    yield "`people forget`", product("people", "forget", name, "--yes").seconds
    with mock.patch.dict("os.environ", product.variables), Site() as site:
        for label, call in (("identify` of one photo", lambda: list(site.identify(photo))), ("people`", site.people)):
            call()
            began = time.perf_counter()
            for _ in range(10):
                call()
            yield f"`Site.{label}", (time.perf_counter() - began) / 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("weights", type=Path)
    parser.add_argument("faces", type=Path)
    parser.add_argument("--peer-python", default=sys.executable, help="one with OpenCV 5, which is faster than 4")
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--cluster", action="store_true", help="also on local Kafka, Redis and PostgreSQL")
    args = parser.parse_args()
    columns, peers = {}, []
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        for count in (args.photos // 10, args.photos):
            folder = Path(scratch, str(count))
            people, others = lay_out(args.faces, count, folder)
            columns[f"Neural, {count}"] = ours = dict(
                time_all(Product(folder / "neural", args.weights), people, others)
            )
            for command, photos in (("enroll", people), ("identify", others)):
                peer = cost([args.peer_python, PEERS, "photos", args.weights, photos]).seconds
                seconds = ours[f"`{command}` of the folder"]
                peers.append((f"`{command}` of {count} photos", seconds, peer, peer / seconds))
            columns[f"Built in, {count}"] = dict(time_all(Product(folder / "built-in", None), people, others))
        if args.cluster:
            from tests.cluster.deployment import variables_for
            from tests.cluster.servers import Servers

            variables = variables_for({"cluster": stack.enter_context(Servers()).new_site()})
            columns[f"Cluster, {count}"] = dict(
                time_all(Product(folder / "cluster", args.weights, **variables), people, others)
            )
    table(("Seconds", *columns), [(label, *(column[label] for column in columns.values())) for label in ours])
    table(("Seconds", "Eigenwatch", "OpenCV loop", "Times as fast"), peers)


if __name__ == "__main__":
    main()
