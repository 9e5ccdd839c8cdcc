"""Two faces in one picture are two people, so of those that match one person only the best keeps the name."""

from collections.abc import Iterable

from msgspec.structs import replace

from eigenwatch.messages import POSTER_SECONDS
from eigenwatch.storage.visit_rows import VisitRow

OUTRANKED = "another face in the same picture is a better match"
RESTORED = "the better match in the same picture was withdrawn"
CLOSE_CALL = 0.5  # by which the choice of crops moves a score; within it, a face beats its reflection


def claim(visit: VisitRow) -> str | None:
    """Whom it matched, whether or not it has the name."""
    return visit.nearest if visit.outranked else visit.person


def settled(claimants: Iterable[VisitRow]) -> list[VisitRow]:
    """Visits that claim one person, each with the name unless it was beside a better one that has it."""
    named: list[VisitRow] = []
    outranked = []
    for visit in sorted(claimants, key=_rank, reverse=True):
        has_rival = any(visit.id in other.beside or other.id in visit.beside for other in named)
        if has_rival and visit.authority != "operator":
            outranked.append(replace(visit, verdict="unknown", person=None, outranked=True, reason=OUTRANKED))
        elif visit.outranked:
            named.append(replace(visit, verdict="named", person=visit.nearest, outranked=False, reason=RESTORED))
        else:
            named.append(visit)
    return named + outranked


def _rank(visit: VisitRow) -> tuple[bool, bool, float, str]:
    """A portrait that has long hung on the wall does not outrank the person who walks past it."""
    is_portrait = visit.poster and visit.end - visit.start >= POSTER_SECONDS
    return visit.authority == "operator", not is_portrait, visit.score - CLOSE_CALL * visit.image, visit.id
