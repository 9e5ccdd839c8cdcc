"""`retrain`, `models ...` and `weights install`."""

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eigenwatch.cli import shared
from eigenwatch.cli.shared import JsonOption, SiteOption, emit, say

if TYPE_CHECKING:
    from eigenwatch.site import Skipped
    from eigenwatch.storage.models import ModelInfo

app = typer.Typer(help="List, show and roll back model versions.", no_args_is_help=True)
weights_app = typer.Typer(help="Fetch or change the networks.", no_args_is_help=True)


def retrain(
    unlabelled: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Photos to learn from, beside the buffer.")
    ] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run self-training now, and publish the result if the gate accepts it."""
    skipped: list[Skipped] = []
    with shared.open_site(site) as opened, shared.progress_bar("Retraining"):
        result = opened.retrain(unlabelled, skipped.append)
    for photo in skipped:
        say(f"{photo.file}: {photo.reason}")
    if as_json:
        learned = [{key: value for key, value in asdict(sample).items() if value} for sample in result.learned]
        emit(vars(result) | {"learned": learned})
    elif result.published:
        print(f"Published model {result.model}, with {len(result.learned)} new samples: {result.reason}")
        if counts := Counter(sample.person for sample in result.learned):
            shared.table(("Person", "New samples"), sorted(counts.items()))
    else:
        print(f"Model {result.model} stays in use: {result.reason}")
    shared.finish(len(skipped))


@app.command("list")
def list_(site: SiteOption = None, as_json: JsonOption = False) -> None:
    """List model versions. The first is in use."""
    with shared.open_site(site) as opened:
        models = opened.models()
    if as_json:
        for model in models:
            emit(_record(model, models[0].version))
    elif models:
        rows = [
            (
                m.version,
                shared.local_time(m.created),
                m.kind,
                m.record.get("people"),
                _state(m, models[0].version),
                m.reason,
            )
            for m in models
        ]
        shared.table(("Version", "Published", "By", "People", "State", "Why"), rows)
    else:
        say("There is no model yet. Enrolling somebody publishes one.")


@app.command()
def show(
    version: Annotated[int | None, typer.Argument(help="Default: the one in use.")] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a model was made, and the candidates refused in its favour."""
    from eigenwatch.storage.models import current_version, get_model, list_refusals

    with shared.open_site(site) as opened, opened.resources.database.read() as connection:
        current = current_version(connection)
        model = get_model(connection, current if version is None else version)
        refused = [refusal.reason for refusal in list_refusals(connection, 100) if refusal.against == model.version]
    record = _record(model, current) | {"refused": refused}
    if as_json:
        emit(record)
    else:
        print(json.dumps(record, indent=2))


@app.command()
def rollback(
    version: Annotated[int | None, typer.Argument(help="Default: undo the latest retrain.")] = None,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go back to what an earlier model had learned. People enrolled since are kept."""
    with shared.open_site(site) as opened:
        published = opened.rollback(version)
        model = opened.models()[0]
    if as_json:
        emit(_record(model, model.version))
    else:
        print(f"Published model {published}: {model.reason}.")


@weights_app.command()
def install(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="A folder with a YuNet file and an encoder. Default: the `weights` setting, or a download."
        ),
    ] = None,
    built_in: Annotated[bool, typer.Option("--built-in", help="Use the stack that needs no weights.")] = False,
    site: SiteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fetch or change the weights, and encode the site again from its stored photos."""
    with shared.open_site(site) as opened:
        version = opened.install_weights(folder, built_in=built_in)
        encoder = opened.stack.encoder.fingerprint
        shared.warn_if_built_in(opened)
    if as_json:
        emit({"model": version, "encoder": encoder})
    else:
        print(f"The site uses {encoder}, with model {version}.")


def _record(model: "ModelInfo", current: int) -> dict[str, Any]:
    from eigenwatch.storage.visits import iso_time

    return {
        "model": model.version,
        **asdict(model),
        "created": iso_time(model.created),
        "current": model.version == current,
    }


def _state(model: "ModelInfo", current: int) -> str:
    return "in use" if model.version == current else "kept" if model.restorable else "pruned"
