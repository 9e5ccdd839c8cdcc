"""`visits`, and how a visit is printed."""

import itertools
import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SinceOption, SiteOption, UntilOption

if TYPE_CHECKING:
    from eigenwatch.storage.visits import StoredVisit

TABLE_ROWS = 50


class VerdictChoice(StrEnum):
    named = "named"
    unknown = "unknown"
    unusable = "unusable"


def visits(
    person: Annotated[str | None, typer.Option(help="A name.")] = None,
    camera: Annotated[str | None, typer.Option(help="A camera's name.")] = None,
    verdict: Annotated[VerdictChoice | None, typer.Option(help="Only visits with this verdict.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    limit: Annotated[int | None, typer.Option(min=1, help=f"Default: {TABLE_ROWS} in a table, otherwise all.")] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """List stored visits, newest first."""
    wanted: dict[str, Any] = {"person": person, "camera": camera, "verdict": verdict and verdict.value}
    wanted |= {"since": shared.parse_bound(since), "until": shared.parse_bound(until)}
    with shared.open_site(site) as opened:
        matching = opened.visits(**wanted)
        found = itertools.islice(matching, limit or (None if as_json else TABLE_ROWS))
        if as_json:
            for visit in found:
                shared.emit(visit_record(visit))
        elif as_csv:
            sys.stdout.buffer.writelines(line.encode() for line in opened.visits_csv(limit, **wanted))
        elif rows := [
            (shared.local_time(v.start), v.end - v.start, v.camera, _who(v), v.score, v.model) for v in found
        ]:
            shared.table(("Start", "Seconds", "Camera", "Person", "Score", "Model"), rows)
            if next(matching, None):
                shared.say("There are older ones: raise --limit, or use --csv.")
        else:
            shared.say("No visits found. They come from `eigenwatch run` and `eigenwatch scan --keep`.")


def visit_record(visit: "StoredVisit") -> dict[str, Any]:
    from eigenwatch.storage.visits import iso_time

    plain = (
        "id",
        "camera",
        "verdict",
        "stranger",
        "box",
        "score",
        "threshold",
        "reason",
        "model",
        "ended",
        "revision",
        "authority",
    )
    times = {"start": iso_time(visit.start), "end": iso_time(visit.end), "seconds": visit.end - visit.start}
    return {"person": visit.name, **times} | {key: getattr(visit, key) for key in plain}


def _who(visit: "StoredVisit") -> str:
    return shared.who(visit.name, visit.verdict, visit.stranger)


class LivePrinter:
    """A line for each visit, and another only if its name changes."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._open: dict[str, str] = {}

    def __call__(self, visit: "StoredVisit") -> None:
        if self._as_json:
            shared.emit(visit_record(visit))
            return
        if not (visit.name or visit.ended or visit.end - visit.start > 2):  # a name may be a moment away
            return
        if self._open.get(visit.id) != _who(visit):
            note = {"live": "", "rejudged": ", judged again", "operator": ", corrected"}[visit.authority]
            what = f"{visit.camera}: {_who(visit)}  (score {visit.score:.1f}, model {visit.model}{note})"
            print(shared.printable(f"{shared.local_time(visit.start)}  {what}"), flush=True)
        self._open[visit.id] = _who(visit)
        if visit.ended:
            del self._open[visit.id]
