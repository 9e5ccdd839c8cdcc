"""The `eigenwatch` command."""

import atexit
import gc
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from eigenwatch.cli import (
    access,
    cameras,
    changes,
    cluster,
    corpus,
    dead_letters,
    evaluate,
    models,
    people,
    recognition,
    running,
    shared,
    visits,
    webhooks,
)
from eigenwatch.common.errors import EigenwatchError

app = typer.Typer(
    help="Turns camera video into named visits, from one photo a person, and improves by itself.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would show local variables, and so passwords
    rich_markup_mode=None,
)
for command in (
    running.demo,
    recognition.enroll,
    running.run,
    recognition.scan,
    recognition.identify,
    visits.visits,
    models.retrain,
    cameras.doctor,
    changes.changes,
    changes.undo,
    people.audit,
    webhooks.webhook_secret,
):
    app.command()(command)
app.add_typer(people.app, name="people")
app.add_typer(cameras.app, name="cameras")
app.add_typer(models.app, name="models")
app.add_typer(models.weights_app, name="weights")
cluster.register(app)
app.add_typer(dead_letters.app, name="dead-letters")
access.register(app)
app.command()(corpus.corpus)
app.add_typer(evaluate.app, name="evaluate")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("eigenwatch"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    site: Annotated[Path | None, typer.Option("--site", metavar="DIR", help="The site's folder.")] = None,
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    if site:
        os.environ["EIGENWATCH_SITE"] = str(site)


def main() -> None:
    # Work is spread by camera and by photo. BLAS threads would only spin beside it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them reads every installed package
    atexit.register(gc.freeze)  # a last collection of the libraries' objects would only delay the exit
    logging.basicConfig(format="%(message)s")
    try:
        app(prog_name="eigenwatch")
    except EigenwatchError as error:
        shared.say(f"eigenwatch: {error}")
        sys.exit(1)
    except OSError as error:
        shared.say(f"eigenwatch: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
        sys.exit(1)
