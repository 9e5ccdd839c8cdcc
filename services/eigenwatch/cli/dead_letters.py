"""`dead-letters`: messages that a cluster's services set aside."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption

if TYPE_CHECKING:
    from eigenwatch.bus.interface import DeadLetter

app = typer.Typer(help="List and replay the messages that a cluster's services set aside.", no_args_is_help=True)


@app.command("list")
def list_(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List them, oldest first, each with its reason."""
    with shared.open_site(site) as opened:
        letters = opened.resources.adapters.dead_letters().list()
    _show(letters, as_json)
    if not letters:
        shared.say("No messages are set aside.")


@app.command()
def replay(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Give them to their services again, and empty the list. One that is still bad comes back to it."""
    from eigenwatch.actions.dead_letters import replay_dead_letters

    with shared.open_site(site) as opened:
        letters = replay_dead_letters(opened.resources.context, opened.resources.adapters.dead_letters())
    _show(letters, as_json)
    replayed = sum(letter.is_replayable for letter in letters)
    shared.say(f"Replayed: {replayed}. Removed, since their bytes were not kept: {len(letters) - replayed}.")


def _show(letters: Sequence["DeadLetter"], as_json: bool) -> None:
    from eigenwatch.storage.visits import iso_time

    if as_json:
        for letter in letters:
            shared.emit(asdict(letter) | {"at": iso_time(letter.at)})
    elif letters:
        rows = ((shared.local_time(each.at), each.topic, each.camera, each.reason) for each in letters)
        shared.table(("When", "Topic", "Camera", "Reason"), rows)
