"""Timing whole commands, start-up included, and printing the results."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).with_name("peers.py")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    """User and system time."""
    megabytes: float
    output: str

    @property
    def records(self) -> list[dict]:
        return [json.loads(line) for line in self.output.splitlines()]


def cost(command: Sequence[object], variables: Mapping[str, str] | None = None) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            map(str, command), env=os.environ | dict(variables or {}), stdout=output, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        printed, complaints = output.read(), errors.read()
    if "Traceback" in complaints or (process.returncode and not printed):  # a skipped photo is no failure
        sys.exit(f"{' '.join(map(str, command))} failed:\n{complaints}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed)


def median(costs: Iterable[Cost]) -> Cost:
    ordered = sorted(costs, key=lambda each: each.cpu)
    return ordered[len(ordered) // 2]


class Product:
    """The command, on one site. Without weights it is the built-in stack."""

    def __init__(self, site: Path, weights: Path | None, **variables: str) -> None:
        chosen = {"EIGENWATCH_WEIGHTS": str(weights.absolute()) if weights else "", "HF_HUB_OFFLINE": "1"}
        self.site, self.weights = site, weights
        self.variables = {"EIGENWATCH_SITE": str(site), **chosen, **variables}

    def __call__(self, *arguments: object) -> Cost:
        return cost([sys.executable, "-m", "eigenwatch", *arguments], self.variables)


def add_peer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer-python", default=sys.executable, help="one with OpenCV 5, which is faster than 4")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """As Markdown, each row as soon as it is known."""
    print(f"\n{title}\n" * bool(title) + f"\n| {' | '.join(columns)} |\n|" + "---|" * len(columns))
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float) and value < 100:
        return f"{value:.3g}"
    return f"{value:,.0f}" if isinstance(value, int | float) else str(value)
