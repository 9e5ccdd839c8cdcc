"""Noting what a change is about to overwrite, so that `undo` can put it back."""

import contextlib
from collections.abc import Iterable
from typing import Any

import msgspec

from eigenwatch.actions.context import Change
from eigenwatch.actions.visit_writer import JUDGED
from eigenwatch.common.codec import pack
from eigenwatch.common.errors import NotFoundError
from eigenwatch.storage import changes
from eigenwatch.storage.buffer import BufferEntry
from eigenwatch.storage.changes import DismissedFace, DismissedVisit
from eigenwatch.storage.database import Connection, batches
from eigenwatch.storage.deliveries import announced
from eigenwatch.storage.people import PersonRow, names_of, person_rows
from eigenwatch.storage.samples import SampleRow, sample_rows
from eigenwatch.storage.tombstones import buried
from eigenwatch.storage.visit_rows import VisitRow, load_rows
from eigenwatch.storage.visits import Naming, namings, visit_crop

SampleMark = tuple[str, str, str, float]


class Merger(msgspec.Struct, frozen=True):
    person: str
    visits: list[str]
    former_visits: list[str]


class Reversal(msgspec.Struct, frozen=True, kw_only=True):
    """What there was before a change, and enough of what it left to tell whether that still stands."""

    people: list[PersonRow]
    samples: list[SampleRow]
    judgements: dict[str, dict[str, Any]]
    """By visit. Where and when it was seen is not kept here, and so expires with the visit."""
    people_after: dict[str, PersonRow]
    samples_after: set[SampleMark]
    visits_after: dict[str, Naming]
    recipient: str | None
    """Who was given faces, and so may have been given more by the model since."""
    is_recipient_new: bool
    merger: Merger | None
    encoder: str
    model: int


class Undoable:
    """An action tells it what it will touch before touching it, and calls `save` last."""

    def __init__(self, change: Change, *, faces: Iterable[str] = (), people: Iterable[str] = ()) -> None:
        self._change, self._connection = change, change.connection
        self._people = person_rows(self._connection, people)
        self._faces: dict[str, None] = {}
        self._samples: list[SampleRow] = []
        self._visits: dict[str, VisitRow] = {}
        self._dismissed: list[DismissedVisit] = []
        self.cover(faces)

    def cover(self, faces: Iterable[str]) -> None:
        """The visits and everybody's samples that have these ids."""
        for batch in batches([id for id in faces if id not in self._faces]):
            self._faces |= dict.fromkeys(batch)
            self._samples += sample_rows(self._connection, batch)
            self._visits |= load_rows(self._connection, batch)

    def set_visits_aside(self, buffered: Iterable[BufferEntry]) -> None:
        """Keeps the covered visits whole, since they are about to be erased."""
        entries = {entry.id: entry for entry in buffered}
        for id, row in self._visits.items():
            face = None
            with contextlib.suppress(NotFoundError):
                face = DismissedFace(*visit_crop(self._connection, id), entries.get(id))
            self._dismissed.append(DismissedVisit(row, list(announced(self._connection, id)), face))

    def save(
        self,
        summary: str,
        *,
        about: Iterable[str] = (),
        recipient: str | None = None,
        is_new: bool = False,
        merger: Merger | None = None,
    ) -> None:
        """`about` is anybody else whose name the summary holds."""
        connection, model = self._connection, self._change.current()
        people, visits = person_rows(connection, self._people), namings(connection, self._faces)
        changed = [row for id, row in self._people.items() if people.get(id) != row]
        reversal = Reversal(
            people=changed,
            samples=self._samples,
            judgements={id: {key: getattr(self._visits[id], key) for key in JUDGED} for id in visits},
            people_after={row.id: people[row.id] for row in changed if row.id in people},
            samples_after=sample_marks(connection, self._faces),
            visits_after=visits,
            recipient=recipient,
            is_recipient_new=is_new,
            merger=merger,
            encoder=model.encoder,
            model=model.version,
        )
        owners = [each.person for each in self._samples] + [each.person for each in self._visits.values()]
        others = {person for _, person, _, _ in reversal.samples_after}
        mentioned = sorted(filter(None, {recipient, *about, *self._people, *owners, *others}))
        id = changes.save_change(
            connection, self._change.context.actor, summary, mentioned, list(self._faces), pack(reversal)
        )
        changes.save_dismissed(connection, id, self._dismissed)
        self._change.undoable = id


def sample_marks(connection: Connection, faces: Iterable[str]) -> set[SampleMark]:
    """What operators have said of these faces. Learned samples come and go by themselves."""
    rows = sample_rows(connection, faces)
    return {(row.id, row.person, row.origin, row.created) for row in rows if row.origin != "learned"}


def make_final(connection: Connection) -> None:
    """After a forgetting, drops the changes that mention somebody who is gone, or keep a face that nothing else does.

    Such a face was dismissed or removed for not being what it was taken for, so it may be anybody's.
    """
    recent = changes.list_changes(connection)
    people = {id for each in recent for id in each.people}
    known = names_of(connection, people).keys() | {id for id, into in buried(connection, people).items() if into}
    pictured = changes.pictured(connection, {id for each in recent for id in each.faces})
    changes.delete_changes(
        connection, [each.id for each in recent if not (known >= set(each.people) and pictured >= set(each.faces))]
    )


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
