"""Scoring visits against a site's `truth.json`.

It is a list of objects with `camera`, `person` (null for a stranger), `start`, `end` and `x`, the
column of the picture in which the face stays.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

SECONDS, PIXELS = 1, 150  # of slack
Report = Mapping[str, Any]
"""A visit as `scan --json` prints it."""


def pair_up(truth: Sequence[Report], reports: Sequence[Report]) -> list[tuple[Report, Report]]:
    """By place and time, never by name, the longest overlaps first."""
    candidates = sorted(
        (max(real["start"], report["start"]) - min(real["end"], report["end"]), i, j)
        for i, real in enumerate(truth)
        for j, report in enumerate(reports)
        if real["camera"] == report["camera"]
        and real["start"] - SECONDS <= report["start"] <= real["end"]
        and real["start"] <= report["end"] <= real["end"] + SECONDS
        and abs(report["box"][0] + report["box"][2] / 2 - real["x"]) <= PIXELS
    )
    pairs: dict[int, int] = {}
    for _, i, j in candidates:
        if i not in pairs and j not in pairs.values():
            pairs[i] = j
    return [(truth[i], reports[j]) for i, j in pairs.items()]


def score_site(truth: Sequence[Report], reports: Sequence[Report]) -> Counter[str]:
    pairs = pair_up(truth, reports)
    right = sum(bool(real["person"]) and real["person"] == report["person"] for real, report in pairs)
    return Counter(
        visits=len(truth),
        missed=len(truth) - len(pairs),
        extra=len(reports) - len(pairs),
        enrolled=sum(bool(real["person"]) for real in truth),
        right=right,
        wrong=sum(bool(report["person"]) for report in reports) - right,
    )
