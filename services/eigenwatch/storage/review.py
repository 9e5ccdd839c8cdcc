"""The visits that an operator's verdict would help most."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Subquery, and_, select

from eigenwatch.storage.tables import crops, visits

RECENT = 1500  # visits of each verdict, which keeps the query's cost the same on any site
NEARLY_NAMED, BARELY_NAMED = 0.75, 1.1  # of the threshold


class ReviewItem(NamedTuple):
    id: str
    suggestion: str | None
    """The person that it nearly was, or barely is."""


def review_candidates(connection: Connection) -> list[ReviewItem]:
    """Recent unknown visits and barely named ones whose picture is still kept, newest first."""
    rows: list[tuple[Any, ...]] = []
    for verdict in ("unknown", "named"):
        recent = _recent(verdict)
        score, threshold = recent.c.score, recent.c.threshold
        is_doubtful = and_(
            recent.c.authority != "operator",
            score >= NEARLY_NAMED * threshold if verdict == "unknown" else score < BARELY_NAMED * threshold,
        )
        query = select(recent.c.start, recent.c.id, recent.c.nearest, is_doubtful)
        query = query.where(select(crops.c.visit).where(crops.c.visit == recent.c.id).exists())
        rows += [tuple(row) for row in connection.execute(query if verdict == "unknown" else query.where(is_doubtful))]
    return [ReviewItem(id, nearest if is_close else None) for _, id, nearest, is_close in sorted(rows, reverse=True)]


def _recent(verdict: str) -> Subquery:
    columns = visits.c["id", "start", "nearest", "score", "threshold", "authority"]
    return select(*columns).where(visits.c.verdict == verdict).order_by(visits.c.start.desc()).limit(RECENT).subquery()
