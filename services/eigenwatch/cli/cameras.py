"""`cameras ...` and `doctor`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption

app = typer.Typer(help="List, add and remove cameras. A running site follows within a second.", no_args_is_help=True)
CameraName = Annotated[str, typer.Argument(help="The camera's name.")]


@app.command("list")
def list_(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the site's cameras."""
    from eigenwatch.common.addresses import redacted

    with shared.open_site(site) as opened:
        opened.resources.seed_cameras()
        cameras = opened.resources.cameras()
    shown: list[dict[str, Any]] = [
        c.model_dump() | {"url": c.address, "substream": c.substream and redacted(c.substream)} for c in cameras
    ]
    if as_json:
        for camera in shown:
            shared.emit(camera)
    elif shown:
        rows = [(c["name"], c["url"], c["substream"], len(c["zones"]), len(c["masks"])) for c in shown]
        shared.table(("Name", "Address", "Sub-stream", "Zones", "Masks"), rows)
    else:
        shared.say("There are no cameras. Add one with `eigenwatch cameras add NAME URL`.")


@app.command()
def add(
    name: CameraName,
    url: Annotated[str, typer.Argument(help="An RTSP or HTTP address, webcam:0, or a file.")],
    substream: Annotated[str | None, typer.Option(help="The address of its small second stream.")] = None,
    site: SiteOption = None,
) -> None:
    """Add a camera, or change its addresses."""
    from eigenwatch.settings import Camera, checked
    from eigenwatch.storage.cameras import save_camera

    camera = checked(Camera, {"name": name, "url": url, "substream": substream}).within(Path.cwd())
    with shared.open_site(site) as opened:
        old = next((each for each in opened.resources.cameras() if each.name == camera.name), camera)
        with opened.resources.context.change() as change:
            save_camera(change.connection, camera.model_copy(update={"zones": old.zones, "masks": old.masks}))
            change.audit("save camera", camera.name)
    shared.say(f"Saved {camera.name}. `eigenwatch doctor` checks that it answers.")


@app.command()
def remove(name: CameraName, site: SiteOption = None) -> None:
    """Remove a camera. Its visits stay."""
    from eigenwatch.common.names import clean_name
    from eigenwatch.storage.cameras import remove_camera

    with shared.open_site(site) as opened, opened.resources.context.change() as change:
        remove_camera(change.connection, clean_name(name))
        change.audit("remove camera", clean_name(name))
    shared.say(f"Removed {name}.")


def doctor(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """Check the settings, weights, cameras and servers, and say what to fix."""
    from eigenwatch.site.doctor import examine

    problems = 0
    for finding in examine(site):
        problems += finding.status == "problem"
        if as_json:
            shared.emit(asdict(finding))
        else:
            colour = {"ok": "green", "warning": "yellow", "problem": "red"}[finding.status]
            typer.echo(
                typer.style(f"{finding.status:8}", colour) + shared.printable(f"{finding.check}: {finding.detail}")
            )
    shared.finish(problems)
