"""Writing visits. Every write is safe to repeat, and leaves its event in the outbox."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import asdict
from sqlalchemy import Connection, bindparam, select

from eigenwatch.common.codec import pack
from eigenwatch.messages import Judgement, Visit
from eigenwatch.storage.database import batches
from eigenwatch.storage.outbox import Authority, add_event
from eigenwatch.storage.tables import crops, outbox, visits
from eigenwatch.storage.tombstones import buried, bury

RANK = {"live": 0, "rejudged": 1, "operator": 2}
OUTRANKED = {"verdict": "unknown", "person": None, "reason": "another face in the same picture is a better match"}
_ONE_VISIT = select(visits).where(visits.c.id == bindparam("id"))
_UPDATE = visits.update().where(visits.c.id == bindparam("which"))
_UPDATE_CROP = crops.update().where(crops.c.visit == bindparam("which"))


class VisitWriter:
    def __init__(self, connection: Connection, keep_unknown: bool) -> None:
        self._connection, self._keep_unknown = connection, keep_unknown

    def record(self, visit: Visit) -> bool:
        """Stores what a camera saw. False if that was known already, or has been erased."""
        old = self._load(visit.id)
        if old and old["live_revision"] >= visit.revision:
            return False
        judged = self._checked(visit.id, visit.judgement)
        if judged is None:
            return False
        seen = {key: getattr(visit, key) for key in ("id", "camera", "connection", "start", "end", "ended", "moving")}
        seen |= {"box": visit.crop.box, "beside": visit.beside, "live_revision": visit.revision, "stored": time.time()}
        new = {**(old or {}), **seen}
        if not old or old["authority"] == "live":
            new |= {**judged, "authority": "live"}
        if self._write(old, self._settled(new)):
            jpeg = visit.crop.picture.jpeg
            picture = {"named": bool(new["person"]), "stored": new["stored"], "size": len(jpeg), "jpeg": jpeg}
            picture["traits"] = pack(visit.crop.traits)
            if not old or not self._connection.execute(_UPDATE_CROP, {"which": visit.id, **picture}).rowcount:
                self._connection.execute(crops.insert(), {"visit": visit.id, **picture})
        return True

    def revise(self, id: str, judgement: Judgement, authority: Authority) -> bool:
        """False if the visit is gone, a higher authority has spoken, or a re-judging changes nothing."""
        old = self._load(id)
        if not old or RANK[old["authority"]] > RANK[authority] or (judged := self._checked(id, judgement)) is None:
            return False
        new = self._settled({**old, **judged, "authority": authority})
        if authority == "rejudged" and new["person"] == old["person"]:
            return False
        return self._write(old, new)

    def close_abandoned(self, before: float) -> None:
        """Ends visits that were open when their process died."""
        for row in self._connection.execute(
            select(visits).where(visits.c.ended.is_(False), visits.c.stored < before)
        ).all():
            self._write(row._asdict(), {**row._asdict(), "ended": True})

    def erase(self, ids: Iterable[str]) -> None:
        """For good: no replay brings them back."""
        for batch in batches(ids):
            bury(self._connection, "visit", batch)
            self._delete(batch)

    def _delete(self, ids: list[str]) -> None:
        self._connection.execute(outbox.delete().where(outbox.c.visit.in_(ids), outbox.c.kind != "removal"))
        for id in self._connection.scalars(visits.delete().where(visits.c.id.in_(ids)).returning(visits.c.id)).all():
            add_event(self._connection, "removal", visit=id)

    def _load(self, id: str) -> dict[str, Any] | None:
        row = self._connection.execute(_ONE_VISIT, {"id": id}).first()
        return row._asdict() if row else None

    def _checked(self, id: str, judgement: Judgement) -> dict[str, Any] | None:
        """The judgement's columns, given who has been merged or forgotten since its model was published."""
        judged = asdict(judgement)
        gone = buried(self._connection, filter(None, {id, judgement.person, judgement.nearest}))
        if id in gone or (judgement.person and gone.get(judgement.person, "") is None):
            self.erase([id])
            return None
        return judged | {key: gone.get(judged[key], judged[key]) for key in ("person", "nearest")}

    def _settled(self, new: dict[str, Any]) -> dict[str, Any]:
        """Two faces in one frame are two people, so only the stronger claim keeps the name."""
        if new["person"] and new["beside"]:
            # By id alone: with the person as well, the planner might walk all of their visits.
            beside = self._connection.execute(select(visits).where(visits.c.id.in_(new["beside"])))
            rivals = [row._asdict() for row in beside if row.person == new["person"]]
            if any(_claim(rival) >= _claim(new) for rival in rivals) and new["authority"] != "operator":
                new |= OUTRANKED
            else:
                for rival in rivals:
                    if rival["authority"] != "operator":
                        self._write(rival, rival | OUTRANKED)
        return new

    def _write(self, old: Mapping[str, Any] | None, new: dict[str, Any]) -> bool:
        if not (new["person"] or self._keep_unknown):
            self._delete([new["id"]])
            return False
        new["revision"] = old["revision"] + 1 if old else 1
        if old is None:
            self._connection.execute(visits.insert(), new)
        else:
            self._connection.execute(_UPDATE, {"which": new["id"]} | {key: new[key] for key in new if key != "id"})
            if bool(old["person"]) != bool(new["person"]):
                self._connection.execute(_UPDATE_CROP, {"which": new["id"], "named": bool(new["person"])})
        facts = {key: new[key] for key in ("camera", "person", "verdict", "ended", "authority")}
        add_event(self._connection, "revision" if old else "arrival", visit=new["id"], **facts)
        return True


def _claim(visit: Mapping[str, Any]) -> tuple[bool, bool, float]:
    """A photo on the wall does not outrank the person walking past it."""
    return visit["authority"] == "operator", visit["moving"], visit["score"]
