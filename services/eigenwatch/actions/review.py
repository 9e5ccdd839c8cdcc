"""Which visits an operator's verdict would help most."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eigenwatch.actions.context import SiteContext
from eigenwatch.actions.suggestions import refused
from eigenwatch.storage.database import Connection
from eigenwatch.storage.review import recent_with_picture

RECENT = 1500  # visits of each verdict, which keeps the cost the same on any site
NEARLY_NAMED, BARELY_NAMED = 0.75, 1.1  # of the threshold


class ReviewItem(NamedTuple):
    id: str
    suggestion: str | None
    """The person that it nearly was, or barely is."""


class Question(NamedTuple):
    visits: Sequence[ReviewItem]
    """Of one face."""
    suggestion: str | None


def review_candidates(connection: Connection) -> list[ReviewItem]:
    """Recent unknown visits and barely named ones whose picture is still kept, newest first."""
    unknown, named = (recent_with_picture(connection, verdict, RECENT) for verdict in ("unknown", "named"))
    close = {visit.id for visit in unknown if visit.score >= NEARLY_NAMED * visit.threshold}
    close |= {visit.id for visit in named if visit.score < BARELY_NAMED * visit.threshold}
    close -= {visit.id for visit in unknown + named if visit.authority == "operator"}
    shown = sorted(unknown + [visit for visit in named if visit.id in close], reverse=True)
    return [ReviewItem(visit.id, visit.nearest if visit.id in close else None) for visit in shown]


def _most_likely(group: Sequence[ReviewItem]) -> str | None:
    """Whoever half of one face's visits point to. One near miss among many visits of a stranger is chance."""
    votes = Counter(each.suggestion for each in group if each.suggestion).most_common(1)
    return votes[0][0] if votes and 2 * votes[0][1] >= len(group) else None


def questions(context: SiteContext, groups: Iterable[Sequence[ReviewItem]]) -> list[Question]:
    """For the groups that are worth asking about, the largest first. One refused visit speaks for its whole group."""
    asked = [Question(group, _most_likely(group)) for group in sorted(groups, key=len, reverse=True)]
    barred = refused(context, {each.id: person for group, person in asked if person for each in group})
    asked = [Question(group, None if any(each.id in barred for each in group) else person) for group, person in asked]
    return [each for each in asked if each.visits[1:] or each.suggestion]
