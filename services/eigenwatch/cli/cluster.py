"""`serve`, `backup` and `restore`."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption
from eigenwatch.common.errors import EigenwatchError

if TYPE_CHECKING:
    from eigenwatch.site.backups.backup import Contents


def register(app: typer.Typer) -> None:
    """Adds this module's commands."""
    for command in (serve, backup, restore):
        app.command()(command)


def serve(
    services: Annotated[
        list[str], typer.Argument(help="Any of ingest, detect, recognize, record, retrain, notify and dashboard.")
    ],
    host: Annotated[
        str | None, typer.Option(help="The address for /healthz and /metrics, or the dashboard. Default: loopback.")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="Their port. Default: the dashboard's, or the first free from 8381."),
    ] = None,
    site: SiteOption = None,
) -> None:
    """Run some of a cluster's services. Start any number of each, on any hosts."""
    stop = shared.stop_on_signal()
    from eigenwatch.site.running.json_logs import log_as_json
    from eigenwatch.site.running.serving import Serving

    serving = Serving(site, services, host, port)
    log_as_json(services)
    try:
        serving.run(stop)
    except EigenwatchError as error:
        logging.getLogger(__name__).critical("%s", error)
        raise typer.Exit(1) from None


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, such as site.zip.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the whole site to one file, while it runs. The file holds faces and passwords."""
    with shared.open_site(site) as opened:
        contents = opened.backup(file, overwrite=overwrite)
    if as_json:
        shared.emit({"file": str(file), **asdict(contents)})
    else:
        shared.say(f"Wrote {file}: {_described(contents)}. It holds faces and passwords, and is not encrypted.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote, on a site of either kind.")],
    replace: Annotated[bool, typer.Option("--replace", help="Erase what the site holds now.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a backup into this site, all or nothing. People whom it has forgotten stay forgotten."""
    with shared.open_site(site) as opened:
        result = opened.restore(file, replace=replace)
    if as_json:
        shared.emit({"file": str(file), **asdict(result.contents), "forgotten": result.forgotten})
    else:
        shared.say(f"Restored the backup of {shared.local_time(result.created)}: {_described(result.contents)}.")
    if result.forgotten:
        shared.say(f"People left out because this site has forgotten them: {result.forgotten}.")
    if result.spare_settings:
        shared.say(f"This site keeps its own settings. Copy what you need from {result.spare_settings} now.")


def _described(contents: "Contents") -> str:
    counts = f"people {contents.people}, visits {contents.visits}, buffered faces {contents.buffered}"
    return f"{counts}, cameras {contents.cameras}, model {contents.model}"
