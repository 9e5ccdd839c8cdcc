"""Renders a simulated site or crowd: `python -m eigenwatch.demo.simulator site|crowd FOLDER`."""

import argparse
from pathlib import Path

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.demo.simulator.cast import Cast
from eigenwatch.demo.simulator.crowd import make_crowd
from eigenwatch.demo.simulator.site import CAMERAS, make_site


def main() -> None:
    parser = argparse.ArgumentParser("python -m eigenwatch.demo.simulator")
    kinds = parser.add_subparsers(required=True)
    site = kinds.add_parser("site", help="1080p cameras, with truth.json", argument_default=argparse.SUPPRESS)
    crowd = kinds.add_parser("crowd", help="people who cross, with crowd.csv", argument_default=argparse.SUPPRESS)
    for kind, make in ((site, make_site), (crowd, make_crowd)):
        kind.set_defaults(make=make)
        kind.add_argument("folder", type=Path)
        kind.add_argument("--faces", type=Path, help="a folder per person, framed like LFW; by default the ORL faces")
        kind.add_argument("--background", type=Path, help="a video whose first frame is the room")
        for option in ("--seed", "--seconds", "--keyframe-seconds"):
            kind.add_argument(option, type=int)
    site.add_argument("--cameras", nargs="+", help=f"of {', '.join(CAMERAS)}; add a digit for another of a kind")
    site.add_argument("--people", type=int, help="how many are enrolled")
    site.add_argument("--day", type=int, choices=(1, 2))
    site.add_argument("--substreams", action="store_true", help="also write each camera at 360p, in sub/")
    crowd.add_argument("--fps", type=int)
    options = vars(parser.parse_args())
    try:
        options.pop("make")(Cast.of(options.pop("faces", None)), **options)
    except (EigenwatchError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
