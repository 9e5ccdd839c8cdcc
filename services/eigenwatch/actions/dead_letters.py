"""Giving messages that were set aside another try."""

from collections.abc import Sequence

from eigenwatch.actions.context import SiteContext
from eigenwatch.bus.interface import DeadLetter, DeadLetters


def replay_dead_letters(context: SiteContext, dead_letters: DeadLetters) -> Sequence[DeadLetter]:
    """Returns all that there were. No replay brings back a visit or a person that was erased."""
    letters = dead_letters.replay()
    with context.change() as change:
        change.audit("replay", f"{sum(letter.is_replayable for letter in letters)} dead letters")
    return letters
