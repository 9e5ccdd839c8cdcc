"""Which crops of a face are worth keeping, and which are no use at all."""

from eigenwatch.common.types import Traits

SMALLEST_USABLE = 24  # pixels of face width


def flaw(traits: Traits) -> str | None:
    """Why nobody could be told from this face, if that is so."""
    if traits.width < SMALLEST_USABLE:
        return "too small"
    if traits.brightness < 15:
        return "too dark"
    if traits.turn > 2:
        return "turned away"
    return None


def quality(traits: Traits) -> float:
    """0 to 1, to rank crops of one face. 0 is unusable."""
    if flaw(traits):
        return 0.0
    size = min(1.0, traits.width / 100)
    sharp = min(1.0, traits.sharpness / 0.5)
    lit = min(1.0, traits.brightness / 50)
    sure = min(1.0, traits.confidence / 0.92) ** 4  # a doubtful detection has doubtful landmarks
    return size * sharp * lit * sure / (1 + traits.turn**2)
