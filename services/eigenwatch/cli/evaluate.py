"""`evaluate self-training` and `evaluate recognition`."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.corpus import EncodingOption, track
from eigenwatch.cli.shared import JsonOption, SiteOption
from eigenwatch.common.errors import InputError

if TYPE_CHECKING:
    from eigenwatch.research.evaluate.faces import Reader
    from eigenwatch.research.evaluate.recognition import Experiment, Recogniser
    from eigenwatch.research.evaluate.self_training import Curves
    from eigenwatch.vision.stack import Stack

app = typer.Typer(help="Run the papers' experiments on your own faces.", no_args_is_help=True)
SeedOption = Annotated[int, typer.Option(min=0, help="Decides which faces are drawn.")]


@app.command("self-training")
def self_training(
    session1: Annotated[Path, typer.Argument(help="Cropped faces, a folder per person: templates and unlabelled.")],
    session2: Annotated[Path, typer.Argument(help="Other faces of the same people: the test.")],
    features: Annotated[
        Literal["pixels", "gradient", "neural"], typer.Option(help="The paper's are pixels.")
    ] = "pixels",
    templates: Annotated[int, typer.Option(min=1, help="Labelled faces a person to start from.")] = 1,
    trials: Annotated[int, typer.Option(min=1, max=1000, help="Random draws of the templates.")] = 5,
    rounds: Annotated[int, typer.Option(min=0, max=1000, help="Each adds at most one face a person.")] = 10,
    distance: Annotated[Literal["cosine", "euclidean"], typer.Option(help="Whitened cosine, or plain.")] = "cosine",
    report: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw the paper's four figures here.")] = None,
    seed: SeedOption = 0,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure what self-training gains, by the protocol of Roli and Marcialis."""
    from eigenwatch.research.evaluate.faces import Reader
    from eigenwatch.research.evaluate.self_training import TrialPlan, describer, read_sessions, run_protocol

    reader, protocol = Reader(track), TrialPlan(templates, trials, rounds, distance, seed)
    describe = describer(features, lambda: _stack(site, neural=True))
    _make_folder(report)
    with _reporting_skips(reader):
        first, second = read_sessions(reader, session1, session2, describe)
        curves = run_protocol(first, second, protocol)
        people = len(curves.galleries)
        title = f"{people} people, {features} features, {distance} distance, templates: {templates}, trials: {trials}"
        if as_json:
            shared.emit(_before_and_after(curves) | {"people": people, "features": features} | asdict(protocol))
        else:
            shared.table(curves.HEADER, curves.rows(), title)
        if report:
            from eigenwatch.research.evaluate.figures import write_figures

            shared.say(f"Wrote {write_figures(report, title, first, second, protocol, curves)}.")


@app.command()
def recognition(
    faces: Annotated[Path, typer.Argument(help="A corpus, a folder of photos per person, or a CSV of file and name.")],
    people: Annotated[int | None, typer.Option(min=2, help="Default: all who have enough photos.")] = None,
    photos: Annotated[
        int | None, typer.Option(min=2, help="For each person. Default: what everyone has, up to 10, or else 4.")
    ] = None,
    method: Annotated[
        Literal["kepenekci", "pixels", "gradient", "neural"], typer.Option(help="The paper's is kepenekci.")
    ] = "kepenekci",
    report: Annotated[Path | None, typer.Option(metavar="DIR", help="Write the paper's four tables here.")] = None,
    checked: Annotated[
        Path | None, typer.Option(metavar="MANIFEST", help="A corpus's manifest that you corrected, for the report.")
    ] = None,
    encoding: EncodingOption = "utf-8",
    seed: SeedOption = 0,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Cross-validate a recogniser on N people with M photos each, as Lenc and Král did."""
    from eigenwatch.research.evaluate.faces import Reader
    from eigenwatch.research.evaluate.recognition import WEIGHTLESS, Experiment, neural_recogniser

    if checked and not report:
        raise InputError("--checked is for the report's fourth table; add --report DIR")
    reader = Reader(track)
    stack = functools.cache(lambda: _stack(site, neural=method == "neural"))
    recogniser = WEIGHTLESS.get(method) or neural_recogniser(stack().encoder)
    experiment = Experiment(reader, faces, encoding, seed)
    _make_folder(report)
    with _reporting_skips(reader):
        sample = experiment.sample(people, photos, lambda: stack().detector)
        accuracy = recogniser.accuracy(sample)
        result = {"method": method, "people": len(sample), "photos": len(sample[0]), "accuracy": accuracy}
        if as_json:
            shared.emit(result)
        else:
            shared.table(("Method", "People", "Photos each", "Accuracy %"), [list(result.values())])
        if report:
            _report_tables(report, experiment, recogniser, method, checked, quiet=as_json)
        if people and len(sample) < people:
            raise InputError(f"--people {people}: only {len(sample)} have {len(sample[0])} photos, and those were used")


def _report_tables(
    folder: Path, experiment: "Experiment", recogniser: "Recogniser", method: str, checked: Path | None, *, quiet: bool
) -> None:
    from eigenwatch.research.evaluate.tables import paper_tables, write_tables

    tables = paper_tables(experiment, recogniser, checked)
    for table in [] if quiet else tables:
        print()
        shared.table(table.header, table.cells(), table.title)
        print(table.note)
    shared.say(f"Wrote {write_tables(folder, f'The {method} recogniser on {experiment.source}.', tables)}.")


def _before_and_after(curves: "Curves") -> dict[str, float]:
    return {
        "test_before": float(curves.test[0]),
        "test_after": float(curves.test[-1]),
        "unlabelled_before": float(curves.unlabelled[0]),
        "unlabelled_after": float(curves.unlabelled[-1]),
        "added": float(curves.added[-1]),
        "added_wrongly": float(curves.added_wrongly[-1]),
    }


def _stack(site: Path | None, *, neural: bool) -> "Stack":
    with shared.open_site(site) as opened:
        if neural and opened.stack.is_built_in:
            raise InputError("`neural` needs weights: run `eigenwatch weights install`, or set EIGENWATCH_WEIGHTS")
        return opened.stack


def _make_folder(report: Path | None) -> None:
    from eigenwatch.common.corpus_folder import is_corpus

    if report:
        if is_corpus(report):
            raise InputError(f"{report}: is a corpus, with a report of its own; give another folder")
        report.mkdir(parents=True, exist_ok=True)


@contextlib.contextmanager
def _reporting_skips(reader: "Reader") -> Iterator[None]:
    """Also when the experiment fails, since what was skipped is often why."""
    try:
        yield
    finally:
        for file, reason in reader.skipped.items():
            shared.say(f"Skipped {file}: {reason}")
    shared.finish(len(reader.skipped))
