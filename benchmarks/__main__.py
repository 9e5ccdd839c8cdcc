"""Runs every benchmark in turn, and prints each one's tables.

    make bench ARGS="WEIGHTS FACES SITE... [--peer-python PYTHON] [--only NAME...]"

FACES holds a folder per person. Each SITE is a recorded site; see docs/figures.md. It all takes over an hour.
"""

import argparse
import subprocess
import sys
from pathlib import Path


def plan(args: argparse.Namespace) -> dict[str, list[list[object]]]:
    weights, faces, first = args.weights, args.faces, args.sites[0]
    peer = ["--peer-python", args.peer_python]
    return {
        "video": [
            [weights, *args.sites, *peer, "--built-in"],
            [weights, first, *peer, "--cameras", "idle", "--seconds", 300],
        ],
        "live": [[first, weights], [first, "--idle", 0, "--doors", 4, "--cores", 1]],
        "commands": [[weights, faces, *peer, "--cluster"]],
        "retrain_scale": [[]],
        "api": [[]],
        "naming": [[faces, weights]],
        "corpus": [
            ["speed", faces, weights, *peer],
            ["speed", faces, weights, *peer, "--fewest", 4],
            ["accuracy", faces, weights],
        ],
        "cluster": [[first, weights]],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("weights", type=Path)
    parser.add_argument("faces", type=Path)
    parser.add_argument("sites", type=Path, nargs="+")
    parser.add_argument("--peer-python", default=sys.executable, help="one with OpenCV 5, which is faster than 4")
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
