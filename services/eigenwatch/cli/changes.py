"""`changes` and `undo`."""

from dataclasses import asdict
from typing import Annotated

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption


def changes(
    limit: Annotated[int, typer.Option(min=1, max=500, help="How many.")] = 20,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """List recent answers and changes to people, which `undo` can reverse."""
    from eigenwatch.storage.visits import iso_time

    with shared.open_site(site) as opened:
        recent = opened.changes(limit)
    if as_json:
        for change in recent:
            shared.emit(asdict(change) | {"at": iso_time(change.at)})
    elif recent:
        rows = [(c.id, shared.local_time(c.at), c.who, c.summary + " (undone)" * c.undone) for c in recent]
        shared.table(("Change", "Time", "Who", "What"), rows)
    else:
        shared.say("There are no recent changes.")


def undo(
    change: Annotated[
        int | None, typer.Argument(min=0, max=2**31 - 1, help="A number from `changes`. Default: the latest.")
    ] = None,
    site: SiteOption = None,
) -> None:
    """Reverse a recent change."""
    with shared.open_site(site) as opened:
        summary = opened.undo(change)
    shared.say(f"Undone: {summary}.")
