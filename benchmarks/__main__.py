"""Runs every benchmark in turn, and prints each one's tables.

    make bench ARGS="WEIGHTS FACES SITE... [--apart FOLDER...] [--sessions FOLDER...] [--peer-python PYTHON]"

FACES holds a folder per person. Each SITE is a recorded site; see docs/figures.md. It all takes about an hour.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from benchmarks.measure import add_peer_option, parser_for
from benchmarks.video import videos_in


def plan(args: argparse.Namespace) -> dict[str, list[list[object]]]:
    weights, faces, first = args.weights, args.faces, args.sites[0]
    peer = ["--peer-python", args.peer_python]
    video, cameras = videos_in(first)[0], {video.stem for video in videos_in(first)}
    has_kinds = {"idle", "door"} <= cameras and (first / "truth.json").exists()
    return {
        "video": [
            [weights, *args.sites, *peer, "--built-in"],
            *[[weights, first, *peer, "--cameras", "idle", "--seconds", 300]] * has_kinds,
            *([weights, folder, *peer, "--people", first / "people"] for folder in args.apart),
        ],
        "live": [[first, weights], [first, "--idle", 0, "--doors", 4, "--cores", 1]] * has_kinds,
        "commands": [[weights, faces, "--video", video, *peer, "--cluster"]],
        "retrain_scale": [[]],
        "api": [["--visits", visits, *where] for where in ([], ["--cluster"]) for visits in (100_000, 1_000_000)],
        "forgetting": [[], ["--cluster"]],
        "naming": [[faces, weights], *([folder, "--cases", "day, 10 people"] for folder in args.sessions)],
        "corpus": [
            ["speed", faces, weights, *peer],
            ["accuracy", faces, weights],
            ["accuracy", faces],
            ["paper", faces],
        ],
        "papers": [[weights, faces, "--sessions", *args.sessions]],
        "cluster": [[first, weights]],
    }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("weights", type=Path)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--apart", type=Path, nargs="+", default=[], help="more folders of videos, a table for each")
    parser.add_argument("--sessions", type=Path, nargs="+", default=[], help="folders with session1/ and session2/")
    add_peer_option(parser)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    args = parser.parse_args()
    runs, failed = plan(args), False
    if unknown := set(args.only or ()) - runs.keys():
        parser.error(f"no benchmark is named {unknown.pop()}; there are {', '.join(runs)}")
    for name in args.only or runs:
        for arguments in runs[name]:
            command = ["-m", f"benchmarks.{name}", *map(str, arguments)]
            print(f"\n## python {' '.join(command)}", flush=True)
            failed |= subprocess.run([sys.executable, *command]).returncode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()
