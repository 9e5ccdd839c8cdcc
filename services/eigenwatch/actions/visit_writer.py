"""Whose word on a visit counts, and what follows for the visits around it. Every write is safe to repeat."""

import time
from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict, replace

from eigenwatch.actions.rivals import claim, settled
from eigenwatch.common.codec import Picture
from eigenwatch.messages import Judgement, Visit
from eigenwatch.storage import visit_rows as rows
from eigenwatch.storage.database import Connection, batches
from eigenwatch.storage.deliveries import hand_over
from eigenwatch.storage.outbox import Authority
from eigenwatch.storage.tombstones import NOBODY, buried, bury, unbury
from eigenwatch.storage.visit_rows import VisitRow
from eigenwatch.storage.visits import visit_crop
from eigenwatch.vision.thumbnail import UNCHANGED, difference, thumbnail
from eigenwatch.vision.tracker import is_in_place

RANK = {"live": 0, "rejudged": 1, "operator": 2}
SEEN = ("id", "camera", "connection", "start", "end", "ended", "moving", "poster", "image", "beside")
JUDGED = (*Judgement.__struct_fields__, "authority", "outranked")
UNENROLLED = "it matched somebody whose enrolment was undone"


class VisitWriter:
    def __init__(self, connection: Connection, keep_unknown: bool, cause: Authority | None = None) -> None:
        """With a `cause`, every event has that authority, so none is taken for a camera's report."""
        self._connection, self._keep_unknown, self._cause = connection, keep_unknown, cause

    def record(self, visit: Visit) -> bool:
        """Stores what a camera saw. False if that was known already, or has been erased."""
        pieces = rows.load_rows(self._connection, [visit.id, *visit.joined])
        old = pieces.get(visit.id)
        if (old and old.live_revision >= visit.revision) or (not pieces and self._is_known_poster(visit)):
            return False
        if (judged := self._checked(visit.id, visit.judgement, visit.joined)) is None:
            return False
        judged["authority"] = "live"
        if ruled := [piece for piece in pieces.values() if piece.authority != "live"]:
            ruling = max(ruled, key=lambda piece: (RANK[piece.authority], piece.score))
            judged = {key: getattr(ruling, key) for key in JUDGED}
        seen: dict[str, Any] = {key: getattr(visit, key) for key in SEEN}
        seen |= {"box": visit.crop.box, "live_revision": visit.revision, "revision": old.revision if old else 0}
        if new := self._store(old, VisitRow(**seen, **judged, stored=time.time()), withdrawn=visit.joined):
            rows.save_crop(self._connection, new, visit.crop)
        if visit.joined:
            if new:
                hand_over(self._connection, visit.joined, new.id)
            bury(self._connection, "visit", visit.joined, successor=visit.id)
            self._delete(visit.joined)
        return True

    def revise(self, id: str, judgement: Judgement, authority: Authority) -> bool:
        """False if the visit is gone, a higher authority has spoken, or a re-judging changes nothing."""
        old = rows.load_rows(self._connection, [id]).get(id)
        if not old or RANK[old.authority] > RANK[authority] or (judged := self._checked(id, judgement)) is None:
            return False
        if authority == "rejudged" and judged["person"] == claim(old):
            return False
        return self._store(old, replace(old, **judged, authority=authority, outranked=False)) is not None

    def put_back(self, earlier: VisitRow) -> VisitRow | None:
        """Gives a visit the judgement that it had, whoever has spoken since. If it was erased, it returns."""
        unbury(self._connection, [earlier.id])
        judgement = Judgement(**{key: getattr(earlier, key) for key in Judgement.__struct_fields__})
        if (judged := self._checked(earlier.id, judgement)) is None:
            return None
        old = rows.load_rows(self._connection, [earlier.id]).get(earlier.id)
        new = replace(old or earlier, **judged, authority=earlier.authority, outranked=earlier.outranked)
        return new if new == old else self._store(old, new)

    def unname(self, ids: Iterable[str], reason: str) -> None:
        """Withdraws their names, whoever gave them, and leaves the next word to the model."""
        for batch in batches(ids):
            for row in rows.load_rows(self._connection, batch).values():
                unknown = Judgement(verdict="unknown", threshold=row.threshold, reason=reason, model=row.model)
                self._store(row, replace(row, **asdict(unknown), authority="rejudged", outranked=False))

    def close_abandoned(self, before: float) -> None:
        """Ends visits that were open when their process died."""
        for row in rows.open_rows(self._connection, before):
            self._save(row, replace(row, ended=True))

    def erase(self, ids: Iterable[str]) -> None:
        """For good: no replay brings them back."""
        for batch in batches(ids):
            bury(self._connection, "visit", batch)
            self._delete(batch)

    def _checked(self, id: str, judgement: Judgement, pieces: Iterable[str] = ()) -> dict[str, Any] | None:
        """The judgement's columns, given who has been merged or forgotten since its model was published."""
        gone = buried(self._connection, filter(None, {id, judgement.person, judgement.nearest, *pieces}))
        if id in gone or any(gone.get(each, "") is None for each in (judgement.person or "", *pieces)):
            self.erase([id, *pieces])
            return None
        judged = asdict(judgement)
        if gone.get(judged["person"]) == NOBODY:
            judged |= {"verdict": "unknown", "reason": UNENROLLED}
        return judged | {key: gone.get(judged[key], judged[key]) or None for key in ("person", "nearest")}

    def _is_known_poster(self, visit: Visit) -> bool:
        """A poster turns up again after each restart, and whenever it was long covered. It has had its visit."""
        for id, box in () if visit.moving else rows.poster_boxes(self._connection, visit.camera).items():
            if is_in_place(box, visit.crop.box):
                stored = Picture(visit_crop(self._connection, id)[0])
                if difference(thumbnail(stored.pixels), thumbnail(visit.crop.picture.pixels)) <= 2 * UNCHANGED:
                    rows.renew(self._connection, id)
                    return True
        return False

    def _store(self, old: VisitRow | None, new: VisitRow, withdrawn: Iterable[str] = ()) -> VisitRow | None:
        """The visit as it is stored, if it is."""
        new = replace(new, stranger=new.stranger and not new.image)
        if person := claim(new):
            rivals = self._claimants(person, new.beside, but={new.id, *withdrawn})
            outcome = {visit.id: visit for visit in settled([new, *rivals])}
            new = outcome[new.id]
            self._save_changes(rivals, outcome.values())
        is_kept = self._save(old, new)
        if old and old.person and old.person != person:
            self._release([old])
        return new if is_kept else None

    def _claimants(self, person: str, ids: Iterable[str], but: set[str]) -> list[VisitRow]:
        """Those of the visits that claim the person, and those beside them that do, and so on."""
        found: list[VisitRow] = []
        while wanted := set(ids) - but:
            # By id alone: with the person as well, the planner might walk all of their visits.
            more = [row for row in rows.load_rows(self._connection, wanted).values() if claim(row) == person]
            found, but, ids = found + more, but | wanted, [id for row in more for id in row.beside]
        return found

    def _release(self, former: Iterable[VisitRow]) -> None:
        """Gives the names that these visits no longer have to the faces that they outranked."""
        winners = [row for row in former if row.person and row.beside]
        forgotten = buried(self._connection, {row.person for row in winners if row.person})
        for row in winners:
            if row.person and row.person not in forgotten:
                rivals = self._claimants(row.person, row.beside, but=set())
                self._save_changes(rivals, settled(rivals))

    def _save_changes(self, before: Iterable[VisitRow], after: Iterable[VisitRow]) -> None:
        stored = {row.id: row for row in before}
        for row in after:
            if stored.get(row.id, row) != row:
                self._save(stored[row.id], row)

    def _save(self, old: VisitRow | None, new: VisitRow) -> bool:
        if new.person or self._keep_unknown:
            rows.save_row(self._connection, old, new, self._cause)
            return True
        rows.delete_rows(self._connection, [new.id])
        return False

    def _delete(self, ids: list[str]) -> None:
        self._release(rows.delete_rows(self._connection, ids))
