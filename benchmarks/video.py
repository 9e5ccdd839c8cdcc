"""`scan` beside the two peers, on recorded sites.

    python -m benchmarks.video WEIGHTS SITE... [--peer-python PYTHON] [--peer-script FILE] [--repeats N]

A site is a folder of videos, one a camera, with `people/` (a folder per person; or give `--people`) and optionally
`truth.json` and `sub/` (each camera's sub-stream, under the same name).
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.measure import PEERS, Cost, Product, add_peer_option, cost, median, parser_for, table
from benchmarks.truth import score
from tests.support.looping import looped


def videos_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.is_file() and file.suffix != ".json")


def lengthened(site: Path, videos: list[Path], seconds: int, folder: Path) -> list[Path]:
    """Longer recordings, in which start-up counts for less."""
    for video in [*videos, *filter(Path.exists, (site / "sub" / video.name for video in videos))]:
        (target := folder / video.relative_to(site)).parent.mkdir(exist_ok=True)
        looped(video, target, seconds)
    return [folder / video.name for video in videos]


def run_all(args: argparse.Namespace, site: Path, people: Path, videos: list[Path], scratch: Path) -> dict[str, Cost]:
    """The contenders take turns, so that a slow minute of the machine falls on all of them."""
    ours, built_in = Product(scratch / "neural", args.weights), Product(scratch / "built-in", None)
    runs = {"Eigenwatch": lambda: ours("scan", "--json", *videos)}
    if (site / "sub").is_dir():
        runs["Eigenwatch, sub-streams"] = lambda: ours("scan", "--json", "--substreams", site / "sub", *videos)
    if args.built_in:
        built_in("enroll", people)
        runs["Eigenwatch, built-in stack"] = lambda: built_in("scan", "--json", *videos)
    for mode in ("gated", "plain"):
        runs[mode] = lambda mode=mode: cost([args.peer_python, args.peer_script, mode, args.weights, people, *videos])
    ours("enroll", people)
    rounds = [{name: run() for name, run in runs.items()} for _ in range(args.repeats)]
    return {name: median(each[name] for each in rounds) for name in runs}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("sites", type=Path, nargs="+")
    add_peer_option(parser)
    parser.add_argument("--peer-script", default=PEERS, help="another program with the arguments of peers.py")
    parser.add_argument("--people", type=Path, help="whom to enrol for a site that has no people/")
    parser.add_argument("--cameras", nargs="+", help="only these")
    parser.add_argument("--built-in", action="store_true", help="also run the built-in stack")
    parser.add_argument("--seconds", type=int, help="repeat each video until it lasts so long")
    parser.add_argument("--repeats", type=int, default=1, help="the median counts")
    args = parser.parse_args()
    costs, scores = defaultdict(list), defaultdict(Counter)
    for site in args.sites:
        videos = [video for video in videos_in(site) if not args.cameras or video.stem in args.cameras]
        if not (people := site / "people" if (site / "people").is_dir() else args.people):
            parser.error(f"{site} has no people/, so give --people")
        with tempfile.TemporaryDirectory() as scratch:
            if args.seconds:
                site, videos = Path(scratch), lengthened(site, videos, args.seconds, Path(scratch))
            results = run_all(args, site, people, videos, Path(scratch))
        for name, result in results.items():
            costs[name].append((result, results["gated"].cpu, results["plain"].cpu))
            if (site / "truth.json").exists():
                truth = json.loads((site / "truth.json").read_text())
                scores[name] += score([v for v in truth if v["camera"] in {f.stem for f in videos}], result.records)
    rows = []
    for name, runs in costs.items():
        results, gated, plain = zip(*runs, strict=True)
        cpu, found = sum(each.cpu for each in results), scores[name]
        speed = cpu, sum(gated) / cpu, sum(plain) / cpu, cpu / sum(each.seconds for each in results)
        row = dict(zip(("CPU s", "`gated` / this", "`plain` / this", "Cores busy"), speed, strict=True))
        row["MB"] = max(each.megabytes for each in results)
        if found:
            row |= {
                "Visits missed": f"{found['missed']} of {found['visits']}",
                "Extra": found["extra"],
                "Names missed": f"{found['enrolled'] - found['right']} of {found['enrolled']}",
                "Wrong names": found["wrong"],
            }
        else:
            visits = [visit for each in results for visit in each.records]
            row |= {"Visits": len(visits), "Named": sum(bool(visit["person"]) for visit in visits)}
        rows.append((name, *row.values()))
    table(("", *row), rows)


if __name__ == "__main__":
    main()
