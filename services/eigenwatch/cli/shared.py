"""What the commands have in common: options, output and stopping. Nothing heavy is imported at the top."""

import contextlib
import gc
import json
import logging
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenwatch.common.errors import InputError

if TYPE_CHECKING:
    from eigenwatch.site import Site

SiteOption = Annotated[
    Path | None,
    typer.Option("--site", metavar="DIR", help="The site's folder. Default: EIGENWATCH_SITE, or your data directory."),
]
RotateOption = Annotated[
    str | None,
    typer.Option(metavar="DEGREES", help="Turn the picture clockwise: 0, 90, 180 or 270. Default: found from faces."),
]
AspectOption = Annotated[
    str | None, typer.Option(metavar="W:H", help="The picture's true shape, such as 16:9, if it looks squeezed.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, and nothing else.")]
SinceOption = Annotated[
    str | None, typer.Option(help="A date, a time such as 2027-01-31T18:30, or a time ago such as 2h.")
]
UntilOption = Annotated[str | None, typer.Option(help="As --since. A date includes that whole day.")]
UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def open_site(folder: Path | None, **settings: Any) -> "Site":
    gc.disable()  # the libraries' objects last as long as the process, so collections need never visit them
    from eigenwatch.site import Site

    gc.freeze()
    gc.enable()
    return Site(folder, **settings)


def printable(text: str) -> str:
    """A file's name can hold anything, including what a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def say(text: str) -> None:
    """A line for the user that is not part of the result."""
    print(printable(text), file=sys.stderr, flush=True)


def emit(record: Mapping[str, Any]) -> None:
    print(json.dumps(_rounded(record)), flush=True)


def _rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(each) for each in value]
    return round(value, 4) if isinstance(value, float) else value


def who(name: str | None, verdict: str, is_stranger: bool) -> str:
    return name or f"({'stranger' if is_stranger else verdict})"


def table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Aligned columns. A cell is never cut short or read as markup."""
    from rich.cells import cell_len

    lines = [list(columns), *([printable(_cell(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if title:
        typer.secho(printable(title), bold=True)
    for number, line in enumerate(lines):
        text = "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        typer.secho(text.rstrip(), bold=number == 0 or None)


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


@contextlib.contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share that is done. Shown only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=None)
        yield lambda share: progress.update(task, completed=share, total=1)


def finish(skipped: int) -> None:
    if skipped:
        raise typer.Exit(1)


def stop_on_signal() -> threading.Event:
    """Set by Ctrl-C or SIGTERM, so that open visits can be closed."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    return stop


def log_progress() -> None:
    """For commands that keep running: what the services are doing, with the time."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S", force=True)
    logging.getLogger("eigenwatch").setLevel(logging.INFO)


def warn_if_built_in(site: "Site") -> None:
    if notice := site.resources.stack_notice():
        say(notice)


def parse_time(text: str | None, *, as_typed: bool = False) -> datetime | None:
    """ISO 8601, local unless it has an offset, or a time ago such as `90m` or `2d`. `as_typed` adds no zone."""
    if text is None:
        return None
    try:
        if ago := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip()):
            return datetime.now().astimezone() - timedelta(**{UNITS[ago[2]]: float(ago[1])})
        typed = datetime.fromisoformat(text.strip())
        zoned = typed.astimezone()  # which also refuses a year that no clock has
        return typed if as_typed else zoned
    except (ValueError, OverflowError):
        raise InputError(
            f"{text!r} is not a time; write 2027-01-31, 2027-01-31T18:30 or 2h for two hours ago"
        ) from None


def parse_bound(text: str | None) -> date | None:
    """As `parse_time`, but a date stays a date, and so stands for the whole day."""
    if (time := parse_time(text)) and not 1970 <= time.year < 9000:
        raise InputError(f"{text!r}: the year must be from 1970 to 8999")
    try:
        return date.fromisoformat((text or "").strip())
    except ValueError:
        return time


def local_time(seconds: float | None) -> str | None:
    return None if seconds is None else f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M:%S}"
