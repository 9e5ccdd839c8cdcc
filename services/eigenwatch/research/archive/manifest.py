"""A corpus's manifest: a row for each photo, with what became of it and why."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from eigenwatch.common.errors import InputError
from eigenwatch.common.spreadsheet import as_text
from eigenwatch.common.types import Box
from eigenwatch.research.archive.table import CsvTable

COLUMNS = ("file", "person", "outcome", "reason", "crop", "score", "faces", "left", "top", "width", "height")


class Outcome(StrEnum):
    KEPT = "kept"
    MISLABELLED = "mislabelled"
    AMBIGUOUS = "ambiguous"
    POOR = "poor"
    DUPLICATE = "duplicate"
    ROTATED = "rotated"
    FEWER_THAN_TWO_EYES = "fewer_than_two_eyes"
    NON_FACE = "non_face"
    NO_FACE = "no_face"
    UNREADABLE = "unreadable"
    BAD_LABEL = "bad_label"

    @property
    def in_corpus(self) -> bool:
        return self in (Outcome.KEPT, Outcome.ROTATED)

    @property
    def words(self) -> str:
        return "non-face" if self is Outcome.NON_FACE else self.replace("_", " ")


@dataclass(frozen=True, slots=True)
class ManifestRow:
    file: Path
    person: str
    outcome: Outcome
    reason: str = ""
    crop: str = ""
    """Relative to the corpus."""
    score: float | None = None
    faces: int = 0
    box: Box | None = None


def write_manifest(path: Path, entries: Iterable[ManifestRow]) -> None:
    # The byte-order mark is what makes Excel read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for entry in entries:
            words = map(as_text, (str(entry.file), entry.person, entry.outcome, entry.reason, entry.crop))
            score = "" if entry.score is None else f"{entry.score:.1f}"
            writer.writerow([*words, score, entry.faces, *(map(round, entry.box) if entry.box else [""] * 4)])


def read_manifest(path: Path, encoding: str = "utf-8") -> Iterator[ManifestRow]:
    """The file, person, outcome and crop of each row, as written or as a user has corrected them."""
    table = CsvTable(path, encoding)
    layout = table.layout({column: [column] for column in ("file", "person", "outcome", "crop")})
    if layout is None:
        raise InputError(f"{path}: not a corpus's manifest, which has the columns file, person, outcome and crop")
    for row in table.rows(layout):
        file, person, word, crop = map(_as_written, row.cells.values())
        try:
            outcome = Outcome("_".join(word.lower().replace("-", " ").split()))
        except ValueError:
            known = ", ".join(Outcome)
            raise InputError(f"{path}, line {row.line}: the outcome {word!r} is not one of {known}") from None
        if outcome.in_corpus and not (person and crop):
            raise InputError(f"{path}, line {row.line}: a row that is {outcome} needs a person and a crop")
        yield ManifestRow(Path(file), person, outcome, crop=crop)


def _as_written(cell: str) -> str:
    return cell[1:] if as_text(cell[1:]) == cell else cell
