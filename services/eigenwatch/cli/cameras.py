"""`cameras ...` and `doctor`."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import AspectOption, JsonOption, RotateOption, SiteOption
from eigenwatch.common.errors import InputError

app = typer.Typer(help="List, add, change and remove cameras, even while the site runs.", no_args_is_help=True)
CameraName = Annotated[str, typer.Argument(help="The camera's name.")]
TrackOption = Annotated[str | None, typer.Option(metavar="N", help="Which video track, from 1, if it has several.")]
CertificateOption = Annotated[
    str | None, typer.Option(metavar="SHA256", help="Trust the camera's own certificate, by its fingerprint.")
]


@app.command("list")
def list_(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List the site's cameras."""
    from eigenwatch.common.addresses import redacted

    with shared.open_site(site) as opened:
        cameras = opened.cameras()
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
    rotate: RotateOption = None,
    aspect: AspectOption = None,
    track: TrackOption = None,
    certificate: CertificateOption = None,
    site: SiteOption = None,
) -> None:
    """Add a camera."""
    with shared.open_site(site) as opened:
        camera = opened.add_camera(
            name, url, **_given(substream=substream, rotate=rotate, aspect=aspect, track=track, certificate=certificate)
        )
    shared.say(f"Saved {camera.name}. `eigenwatch doctor` checks that it answers.")


@app.command()
def change(
    name: CameraName,
    url: Annotated[str | None, typer.Option(help="Its new address.")] = None,
    substream: Annotated[str | None, typer.Option(help="Its small stream's new address.")] = None,
    rotate: RotateOption = None,
    aspect: AspectOption = None,
    track: TrackOption = None,
    certificate: CertificateOption = None,
    site: SiteOption = None,
) -> None:
    """Change a camera. Whatever is left out stays, and an empty value removes a setting."""
    given = _given(url=url, substream=substream, rotate=rotate, aspect=aspect, track=track, certificate=certificate)
    if not given:
        raise InputError("give what is to change, such as --url or --substream")
    with shared.open_site(site) as opened:
        camera = opened.change_camera(name, **given)
    shared.say(f"Saved {camera.name}. `eigenwatch doctor` checks that it answers.")


def _given(**options: str | None) -> dict[str, str | None]:
    return {key: value or None for key, value in options.items() if value is not None}


@app.command()
def rename(name: CameraName, new_name: str, site: SiteOption = None) -> None:
    """Rename a camera. It keeps its visits, its webhooks and its entities."""
    with shared.open_site(site) as opened:
        camera = opened.change_camera(name, name=new_name)
    shared.say(f"Renamed {name} to {camera.name}.")


@app.command()
def remove(name: CameraName, site: SiteOption = None) -> None:
    """Remove a camera. Its visits stay."""
    with shared.open_site(site) as opened:
        opened.remove_camera(name)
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
