"""What the Python API returns."""

from dataclasses import dataclass

from eigenwatch.common.types import Box
from eigenwatch.messages import Verdict


@dataclass(frozen=True)
class Skipped:
    file: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class IdentifiedFace:
    file: str
    person: str | None
    """Their name."""
    box: Box
    verdict: Verdict
    stranger: bool
    """Not named, though seen well enough that an enrolled person would have been."""
    score: float
    threshold: float
    reason: str
    model: int


@dataclass(frozen=True, kw_only=True)
class ScannedVisit(IdentifiedFace):
    id: str
    camera: str
    start: float
    """Seconds into the file."""
    end: float


@dataclass(frozen=True)
class Scan:
    visits: list[ScannedVisit]
    skipped: list[Skipped]
    """Files that could not be read, or not to their end."""
    faceless: list[str]
    """Files that were read whole and showed nobody."""
