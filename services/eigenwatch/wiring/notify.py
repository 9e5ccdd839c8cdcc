"""Starting the notify service."""

from eigenwatch.wiring.parts import Parts
from eigenwatch.wiring.runtime import Runtime


def start_notify(parts: Parts, runtime: Runtime) -> None:
    """Not built yet."""
