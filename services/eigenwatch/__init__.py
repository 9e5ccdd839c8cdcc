"""Self-hosted face recognition that turns camera video into named visits.

The Python API begins at `eigenwatch.Site`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenwatch.common.errors import EigenwatchError

if TYPE_CHECKING:
    from eigenwatch.settings import Camera
    from eigenwatch.site import Site, Skipped

__all__ = ["Camera", "EigenwatchError", "Site", "Skipped"]
_HOMES = {"Camera": "settings", "Site": "site", "Skipped": "site"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `--help` does not wait for numpy."""
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenwatch' has no attribute {name!r}")
    return getattr(import_module(f"eigenwatch.{_HOMES[name]}"), name)
