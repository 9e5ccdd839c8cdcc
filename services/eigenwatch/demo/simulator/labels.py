"""Scoring visits against labelled faces, in footage where each person passes once.

The labels are a CSV file beside the video, with a row for each face in each frame. Somebody whose name begins with
"reflection" need not be found, and a visit by them is not held against anybody.
"""

import csv
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from eigenwatch.demo.simulator.truth import Report

COLUMNS = ("time", "person", "x", "y", "width", "height")
SLACK_SECONDS = 0.3
LEAST_OVERLAP = 0.3
LEAST_WIDTH, LEAST_SECONDS = 45, 1  # of a face and its time in view, for a person who must be found
Trace = list[tuple[float, list[float]]]
"""One person's boxes, each after its time."""


def score_tracks(labels: Path, enrolled: Collection[str], reports: Sequence[Report]) -> Counter[str]:
    """Anybody in the labels who is not `enrolled` is a stranger. `wrong` and `extra` count visits, the rest people."""
    traces = _read(labels)
    visits: dict[str | None, list[Report]] = defaultdict(list)
    for report in reports:
        visits[_whose(report, traces)].append(report)
    real = {person for person in traces if not person.startswith("reflection")}
    due = {person for person in real if _must_be_found(traces[person])}
    announced = {person for person in real if any(map(_is_stranger, visits[person]))}
    return Counter(
        enrolled=len(due.intersection(enrolled)),
        named=sum(any(visit["person"] == person for visit in visits[person]) for person in due),
        wrong=sum(visit["person"] not in (None, person) for person in real for visit in visits[person]),
        called_strangers=len(announced.intersection(enrolled)),
        strangers=len(due.difference(enrolled)),
        strangers_caught=len(announced & due.difference(enrolled)),
        extra=sum(len(visits[person][1:]) for person in real) + len(visits[None]),
    )


def _read(labels: Path) -> dict[str, Trace]:
    traces = defaultdict(list)
    with labels.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            traces[row["person"]].append((float(row["time"]), [float(row[column]) for column in COLUMNS[2:]]))
    return {person: sorted(trace) for person, trace in traces.items()}


def _whose(report: Report, traces: dict[str, Trace]) -> str | None:
    """By box and time. The name only settles a choice between several who fit."""
    fits = {person: fit for person, trace in traces.items() if (fit := _fit(report, trace))}
    return report["person"] if report["person"] in fits else max(fits, key=lambda person: fits[person], default=None)


def _fit(report: Report, trace: Trace) -> float:
    """People take the same path one after another, so the times count as well as the box."""
    start, end, first, last = report["start"] - SLACK_SECONDS, report["end"] + SLACK_SECONDS, trace[0][0], trace[-1][0]
    place = max((_overlap(report["box"], box) for time, box in trace if start <= time <= end), default=0)
    shared: float = (min(end, last) - max(start, first)) / (max(end, last) - min(start, first))
    return place + 0.3 * shared if place > LEAST_OVERLAP else 0


def _overlap(one: Sequence[float], other: Sequence[float]) -> float:
    across, down = (max(0, min(one[i] + one[i + 2], other[i] + other[i + 2]) - max(one[i], other[i])) for i in (0, 1))
    return across * down / (one[2] * one[3] + other[2] * other[3] - across * down)


def _must_be_found(trace: Trace) -> bool:
    return max(box[2] for _, box in trace) >= LEAST_WIDTH and trace[-1][0] - trace[0][0] >= LEAST_SECONDS


def _is_stranger(report: Report) -> bool:
    """A program that has no such field announces every unknown face."""
    return bool(report.get("stranger", not report["person"] and report.get("verdict", "unknown") == "unknown"))
