"""Turning users' names into file names that stay in their folder and never collide."""

import re
from collections import Counter
from collections.abc import Iterable

from eigenwatch.common.names import normal_form
from eigenwatch.vision.photos import CLUTTER

FORBIDDEN = re.compile(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]')
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
MAX_BYTES = 230


def safe(name: str) -> str:
    """One visible part of a path."""
    name = FORBIDDEN.sub("_", name)
    if name.startswith(".") or name.lower() in CLUTTER or DEVICE.match(name) or not name:
        name = f"_{name}"
    return name.encode()[:MAX_BYTES].decode(errors="ignore")


class Namer:
    """Gives out the names in one folder, distinct even where case and accent forms are not told apart."""

    def __init__(self, wanted: Iterable[str], reserved: Iterable[str] = ()) -> None:
        """A name in `wanted` that is safe as it stands is held for its first owner."""
        self._given = {_key(name) for name in reserved}
        self._held = {_key(name) for name in wanted if safe(name) == name}
        self._numbers: Counter[str] = Counter()

    def name(self, wanted: str) -> str:
        name = base = safe(wanted)
        while _key(name) in self._given or (name != wanted and _key(name) in self._held):
            self._numbers[_key(base)] += 1
            name = f"{base} ({self._numbers[_key(base)] + 1})"
        self._given.add(_key(name))
        return name


def _key(name: str) -> str:
    return normal_form(name).casefold().rstrip(". ")  # Windows drops a final dot
