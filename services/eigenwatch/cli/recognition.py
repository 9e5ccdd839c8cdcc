"""`enroll`, `identify` and `scan`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import AspectOption, JsonOption, RotateOption, SiteOption, emit, say, table


def enroll(
    paths: Annotated[list[Path], typer.Argument(help="A folder with a folder per person or, with --name, photos.")],
    name: Annotated[str | None, typer.Option(help="Whose photos these are.")] = None,
    same_person: Annotated[
        bool, typer.Option("--same-person", help="Take photos that do not match their others, such as infrared ones.")
    ] = False,
    another_person: Annotated[
        bool, typer.Option("--another-person", help="Enrol somebody else of the same name, as `NAME (2)`.")
    ] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Enrol people from photos, and publish a model."""
    with shared.open_site(site) as opened:
        with shared.progress_bar("Enrolling") as progress:
            result = opened.enroll(
                *paths, name=name, same_person=same_person, another_person=another_person, progress=progress
            )
        shared.warn_if_built_in(opened)
    for photo in result.photos:
        if as_json:
            emit(asdict(photo) | {"model": result.model})
        elif photo.status != "refused":
            print(shared.printable(f"{photo.file}: {photo.status} as {photo.name}"), flush=True)
        if photo.status == "refused":
            say(f"{photo.file}: not taken: {photo.reason}")
        elif photo.warning:
            say(f"{photo.file}: warning: {photo.warning}")
    if any(photo.mismatch for photo in result.photos):
        say("To take such a photo, enrol it with --name NAME and either --same-person or --another-person.")
    if not as_json:
        taken = sum(photo.status == "taken" for photo in result.photos)
        published = f"model {result.model} is published" if result.model else "the model is unchanged"
        print(f"{taken} of {len(result.photos)} photos taken; {published}.")
    shared.finish(sum(photo.status == "refused" for photo in result.photos))


def identify(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    keep: Annotated[bool, typer.Option("--keep", help="Add the faces to the unlabelled buffer.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name the faces in photos."""
    from eigenwatch.site import Skipped

    rows, skipped = [], 0
    with shared.open_site(site) as opened, shared.progress_bar("Identifying") as progress:
        for face in opened.identify(*paths, keep=keep, progress=progress):
            if isinstance(face, Skipped):
                skipped += 1
                say(f"{face.file}: {face.reason}")
            elif as_json:
                emit(vars(face))
            else:
                rows.append(
                    (
                        face.file,
                        shared.who(face.person, face.verdict, face.stranger),
                        face.score,
                        [round(x) for x in face.box],
                    )
                )
    if rows:
        table(("File", "Person", "Score", "Box"), rows)
    shared.finish(skipped)


def scan(
    videos: Annotated[list[Path], typer.Argument(help="Video files, or folders of them.")],
    camera: Annotated[str | None, typer.Option(help="The camera they came from. Default: each file's stem.")] = None,
    start: Annotated[str | None, typer.Option(help="When the recording began, such as 2027-01-31T18:30.")] = None,
    keep: Annotated[bool, typer.Option("--keep", help="Store the visits, and learn from them.")] = False,
    annotate: Annotated[Path | None, typer.Option(metavar="OUT.mp4", help="Write a copy with boxes and names.")] = None,
    substreams: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder with each video's sub-stream under the same name.")
    ] = None,
    rotate: RotateOption = None,
    aspect: AspectOption = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the visits in recorded video."""
    began = shared.parse_time(start, as_typed=True)
    with shared.open_site(site) as opened, shared.progress_bar("Scanning") as progress:
        stop = shared.stop_on_signal()
        result = opened.scan(
            *videos,
            camera=camera,
            start=began,
            keep=keep,
            annotate=annotate,
            substreams=substreams,
            rotate=rotate,
            aspect=aspect,
            stop=stop,
            progress=progress,
        )
    if as_json:
        for visit in result.visits:
            emit(vars(visit))
    elif result.visits:
        rows = [(v.camera, v.start, v.end, shared.who(v.person, v.verdict, v.stranger), v.score) for v in result.visits]
        table(("Camera", "From (s)", "To (s)", "Person", "Score"), rows)
    for file in result.faceless:
        say(f"{file}: no face found")
    for skipped in result.skipped:
        say(f"{skipped.file}: {skipped.reason}")
    if stop.is_set():
        say("Stopped early; these are the visits so far.")
        raise typer.Exit(130)
    shared.finish(len(result.skipped))
