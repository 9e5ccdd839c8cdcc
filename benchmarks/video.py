"""`scan` beside the two peers, on recorded sites.

    python -m benchmarks.video WEIGHTS SITE... [--peer-python PYTHON] [--peer-script FILE] [--repeats N]

A site is a folder of videos, one a camera, with `people/` (a folder per person; or give `--people`) and optionally
`sub/` (each camera's sub-stream, under the same name). It is scored against its `truth.json`, or against a CSV file
of boxes beside each video. Footage with such labels is run again with half of its people enrolled, each half in turn.
"""

import argparse
import json
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.measure import PEERS, Cost, Product, add_peer_option, cost, median, parser_for, table
from eigenwatch.demo.simulator.labels import score_tracks
from eigenwatch.demo.simulator.truth import score_site
from tests.support.looping import looped


def videos_in(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if file.is_file() and file.suffix not in (".json", ".csv"))


def is_labelled(videos: list[Path]) -> bool:
    return all(video.with_suffix(".csv").exists() for video in videos)


def halves(people: Path, folder: Path) -> list[Path]:
    """Two folders to enrol, each with every second person."""
    for number, person in enumerate(sorted(each for each in people.iterdir() if each.is_dir())):
        shutil.copytree(person, folder / f"half{number % 2}" / person.name, copy_function=shutil.copyfile)
    return sorted(folder.glob("half?"))


def score(site: Path, people: Path, videos: list[Path], reports: list[dict]) -> Counter:
    if (site / "truth.json").exists():
        truth = json.loads((site / "truth.json").read_text())
        return score_site([visit for visit in truth if visit["camera"] in {each.stem for each in videos}], reports)
    if not is_labelled(videos):
        return Counter(reported=len(reports), named=sum(bool(report["person"]) for report in reports))
    total, enrolled = Counter(), {person.name for person in people.iterdir()}
    for video in videos:
        theirs = [report for report in reports if report["camera"] == video.stem]
        total.update(score_tracks(video.with_suffix(".csv"), enrolled, theirs))
    return total


def cells(found: Counter) -> dict[str, object]:
    if "visits" in found:
        return {
            "Visits missed": f"{found['missed']} of {found['visits']}",
            "Extra": found["extra"],
            "Names missed": f"{found['enrolled'] - found['right']} of {found['enrolled']}",
            "Wrong names": found["wrong"],
        }
    if "strangers" in found:
        return {
            "Named": f"{found['named']} of {found['enrolled']}",
            "Wrong names": found["wrong"],
            "Called strangers": found["called_strangers"],
            "Strangers caught": f"{found['strangers_caught']} of {found['strangers']}",
            "Extra": found["extra"],
        }
    return {"Visits": found["reported"], "Named": found["named"]}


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


def speed(runs: list[tuple[Cost, float, float]]) -> dict[str, object]:
    """Each run comes with the CPU seconds of `gated` and of `plain` on its site."""
    results, gated, plain = zip(*runs, strict=True)
    cpu = sum(each.cpu for each in results)
    return {
        "CPU s": cpu,
        "`gated` / this": sum(gated) / cpu,
        "`plain` / this": sum(plain) / cpu,
        "Cores busy": cpu / sum(each.seconds for each in results),
        "MB": max(each.megabytes for each in results),
    }


def print_rows(rows: dict[str, dict[str, object]], title: str = "") -> None:
    table(("", *rows["Eigenwatch"]), [(name, *row.values()) for name, row in rows.items()], title)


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
    costs, scores, half_scores = defaultdict(list), defaultdict(Counter), defaultdict(Counter)
    for site in args.sites:
        videos = [video for video in videos_in(site) if not args.cameras or video.stem in args.cameras]
        if not (people := site / "people" if (site / "people").is_dir() else args.people):
            parser.error(f"{site} has no people/, so give --people")
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            if args.seconds:
                site, videos = scratch, lengthened(site, videos, args.seconds, scratch)
            results = run_all(args, site, people, videos, scratch)
            for name, result in results.items():
                costs[name].append((result, results["gated"].cpu, results["plain"].cpu))
                scores[name].update(score(site, people, videos, result.records))
            for half in halves(people, scratch) if is_labelled(videos) else ():
                for name, result in run_all(args, site, half, videos, scratch / f"{half.name}-sites").items():
                    half_scores[name].update(score(site, half, videos, result.records))
    print_rows({name: speed(runs) | cells(scores[name]) for name, runs in costs.items()})
    if half_scores:
        print_rows({name: cells(found) for name, found in half_scores.items()}, "Half enrolled, each half in turn")


if __name__ == "__main__":
    main()
