"""`run` and `demo`."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlsplit

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption
from eigenwatch.cli.visits import LivePrinter
from eigenwatch.common.errors import InputError

if TYPE_CHECKING:
    from eigenwatch.settings import Camera

PortOption = Annotated[int | None, typer.Option(min=0, max=65535, help="The dashboard's port.")]


def run(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            help="Addresses, webcam:0 or files, each optionally as NAME=SOURCE. Default: the site's cameras."
        ),
    ] = None,
    port: PortOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run every service in this process, and print visits as they happen."""
    stop = shared.stop_on_signal()
    shared.log_progress()
    cameras, skipped = _cameras(sources or [])
    if sources and not cameras:
        raise typer.Exit(1)
    with shared.open_site(site, **_port(port)) as opened:
        opened.resources.stack()
        shared.warn_if_built_in(opened)
        stored = [camera.name for camera in opened.cameras()]
        if cameras:
            _explain_sources([camera.name for camera in cameras], stored)
        elif not stored:
            shared.say("There are no cameras yet. Add one in the dashboard, or with `eigenwatch cameras add`.")
        opened.run(cameras, stop=stop, on_visit=LivePrinter(as_json))
    if not stop.is_set():
        shared.say("Stopped, since the last file has ended. `eigenwatch run` alone keeps the dashboard open.")
    shared.finish(skipped)


def _explain_sources(given: list[str], stored: list[str]) -> None:
    if loose := [name for name in given if name not in stored]:
        shared.say(f"Not stored: {', '.join(loose)}. `eigenwatch cameras add NAME URL` keeps one, so it can be edited.")
    if idle := [name for name in stored if name not in given]:
        shared.say(f"Not run, since sources were given: {', '.join(idle)}. `eigenwatch run` alone runs stored cameras.")


def demo(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    port: PortOption = None,
    site: Annotated[
        Path | None, typer.Option("--site", metavar="DIR", help="Keep the demo's site in this new folder.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Run a simulated site, live, with the dashboard."""
    stop = shared.stop_on_signal()
    shared.log_progress()
    from eigenwatch.demo.site import RetrainReporter, demo_site

    printer, share = LivePrinter(as_json), RetrainReporter(shared.say)
    with demo_site(site, **_port(port)) as opened:
        shared.warn_if_built_in(opened)
        shared.say(f"Enrolled {len(opened.people())} people from one photo each. Ctrl-C stops the demo.")
        if seconds is not None:
            timer = threading.Timer(seconds, stop.set)
            timer.daemon = True
            timer.start()

        def on_visit(visit: Any) -> None:
            printer(visit)
            share.report(opened)

        opened.run(stop=stop, on_visit=on_visit)
        share.report(opened)


def _port(port: int | None) -> dict[str, Any]:
    return {} if port is None else {"dashboard": {"port": port}}


def _cameras(sources: list[str]) -> tuple[list["Camera"], int]:
    from eigenwatch.common.addresses import redacted
    from eigenwatch.pipeline.ingest.source import Source
    from eigenwatch.settings.camera import Camera, is_live
    from eigenwatch.settings.load import checked

    cameras: dict[str, Camera] = {}
    for source in sources:
        name, _, url = source.partition("=")
        if not url or ":" in name or Path(source).exists():
            name, url = "", source
        try:
            name = name or (urlsplit(redacted(url)).hostname if "://" in url else Path(url).stem) or "camera"
            name = next(
                each for each in (name, *(f"{name}-{n}" for n in range(2, len(sources) + 2))) if each not in cameras
            )
            camera = checked(Camera, {"name": name, "url": url})
            if not is_live(camera.url):
                Source(camera.url).close()
            cameras[name] = camera
        except (InputError, ValueError) as error:
            shared.say(f"{redacted(url)}: {error if isinstance(error, InputError) else 'not a valid address'}")
    return list(cameras.values()), len(sources) - len(cameras)
