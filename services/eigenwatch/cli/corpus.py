"""`corpus`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption
from eigenwatch.common.errors import InputError

if TYPE_CHECKING:
    from eigenwatch.research.corpus.method import Method

EncodingOption = Annotated[str, typer.Option(help="Of a CSV file, such as cp1252 or utf-16.")]


def corpus(
    source: Annotated[Path, typer.Argument(help="A folder per person, or a CSV of file and name. Never changed.")],
    dest: Annotated[Path, typer.Argument(help="A new folder, or an earlier run's to resume or update it.")],
    method: Annotated[
        Literal["default", "paper"], typer.Option(help="`paper` is Viola-Jones, an MLP and rotation by the eyes.")
    ] = "default",
    faces: Annotated[Path | None, typer.Option(metavar="DIR", help="Cropped faces to train the paper's MLP.")] = None,
    non_faces: Annotated[Path | None, typer.Option(metavar="DIR", help="Things that are not faces, likewise.")] = None,
    encoding: EncodingOption = "utf-8",
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build a clean, aligned face corpus from labelled photos."""
    from eigenwatch.research.archive.page import REPORT
    from eigenwatch.research.corpus.build import build_corpus

    if (faces or non_faces) and not (faces and non_faces and method == "paper"):
        raise InputError("--faces and --non-faces go together, and with --method paper")
    chosen = _paper_method(faces, non_faces) if method == "paper" else _default_method(site)
    try:
        summary = build_corpus(
            source,
            dest,
            chosen,
            encoding=encoding,
            track=track,
            skipped=lambda entry: shared.say(f"Skipped {entry.file}: {entry.reason}"),
        )
    except KeyboardInterrupt:
        shared.say("Stopped. The same command carries on from here.")
        raise typer.Exit(130) from None
    for note in summary.notes:
        shared.say(note)
    total = sum(summary.counts.values())
    if as_json:
        shared.emit({outcome.value: count for outcome, count in summary.counts.items()})
    else:
        rows = [(outcome.words, count, f"{count / total:.1%}") for outcome, count in summary.counts.items()]
        shared.table(("Outcome", "Photos", "Share"), rows)
        shared.say(f"Photos read in this run: {summary.examined} of {total}. People with a crop: {summary.people}.")
        shared.say(f"Look through {dest / REPORT}; `eigenwatch enroll` takes {dest} as it is.")
    shared.finish(summary.skipped)


def track(items: Iterable[Any], doing: str, total: int) -> Iterator[Any]:
    with shared.progress_bar(f"{doing} ({total:,})") as update:
        for done, item in enumerate(items, 1):
            yield item
            update(done / total)


def _default_method(site: Path | None) -> "Method":
    from eigenwatch.research.corpus.confidence import ConfidenceMethod

    with shared.open_site(site) as opened:
        return ConfidenceMethod(opened.stack)


def _paper_method(faces: Path | None, non_faces: Path | None) -> "Method":
    from eigenwatch.research.archive.paper import verifier_from_folders
    from eigenwatch.research.corpus.paper import PaperMethod

    return PaperMethod(verifier_from_folders(faces, non_faces) if faces and non_faces else None)
