"""Commands that are not built yet."""

import typer


def register(app: typer.Typer) -> None:
    """Adds this module's commands."""
