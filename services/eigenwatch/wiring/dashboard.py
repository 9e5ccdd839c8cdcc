"""Starting the dashboard service."""

from eigenwatch.wiring.parts import Parts
from eigenwatch.wiring.runtime import Runtime


def start_dashboard(parts: Parts, runtime: Runtime) -> None:
    """Not built yet."""
