"""The recent visits that review chooses from."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from eigenwatch.messages import Verdict
from eigenwatch.storage.outbox import Authority
from eigenwatch.storage.tables import crops, visits
from eigenwatch.storage.visits import NEAREST


class RecentVisit(NamedTuple):
    start: float
    id: str
    nearest: str | None
    score: float
    threshold: float
    authority: Authority


def recent_with_picture(connection: Connection, verdict: Verdict, among: int) -> list[RecentVisit]:
    """Those of the latest `among` visits with this verdict whose picture is still kept."""
    columns = (NEAREST if name == "nearest" else visits.c[name] for name in RecentVisit._fields)
    latest = select(*columns).where(visits.c.verdict == verdict).order_by(visits.c.start.desc())
    recent = latest.limit(among).subquery()
    query = select(recent).where(select(crops.c.visit).where(crops.c.visit == recent.c.id).exists())
    return [RecentVisit(*row) for row in connection.execute(query)]
