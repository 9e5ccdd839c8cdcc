"""The four tables of Lenc and Král, and a fifth that isolates the rotation by the eyes."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from itertools import product
from pathlib import Path

from eigenwatch.common.corpus_folder import is_corpus
from eigenwatch.common.types import Pixels
from eigenwatch.research.archive import page
from eigenwatch.research.archive.paper import Cut, cut_largest, verifier_from_photos
from eigenwatch.research.evaluate.corpora import corpus_crops, source_photos
from eigenwatch.research.evaluate.faces import People, Reader, chosen, shuffled
from eigenwatch.research.evaluate.recognition import Experiment, Recogniser
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.photos import Photo

PHOTOS = (10, 8, 6, 4)
FIXED_PHOTOS = 4
CHECKED_PHOTOS = (10, 8)
TABLES = 5
Cell = str | int | float | None
Accuracy = Callable[[People[Pixels], int], float | None]


@dataclass(frozen=True)
class ResultTable:
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def cells(self) -> list[list[str]]:
        """A dash stands where fewer than two people have enough photos."""
        return [
            ["-" if c is None else f"{c:.1f}" if isinstance(c, float) else str(c) for c in row] for row in self.rows
        ]


class PaperSets:
    """Photos put through the paper's corpus creation, and split as its tables split them."""

    def __init__(self, reader: Reader, files: People[Path], seed: int) -> None:
        detector = ViolaJones()
        enough = shuffled({person: own for person, own in files.items() if len(own) >= min(PHOTOS)}, seed)
        cuts = reader.read_people(enough, partial(_cut, detector), "Running the paper's method")
        self._cuts = {person: [cut for cut in own if cut] for person, own in cuts.items()}
        self.verifier = verifier_from_photos(detector, [file for own in enough.values() for file in own])
        accepts = self.verifier.accepts if self.verifier else lambda _: True
        self._verified = {person: [cut for cut in own if accepts(cut.histogram)] for person, own in self._cuts.items()}

    def crops(self, verified: bool, both_eyes: bool, *, rotated: bool = True) -> People[Pixels]:
        return {
            person: [cut.crop if rotated else cut.unrotated for cut in own if (cut.eyes == 2) == both_eyes]
            for person, own in (self._verified if verified else self._cuts).items()
        }


def _cut(detector: ViolaJones, photo: Photo) -> Cut | None:
    return cut_largest(detector, photo.pixels)


def paper_tables(experiment: Experiment, recogniser: Recogniser, manifest: Path | None) -> list[ResultTable]:
    """`manifest` is a corrected one; a corpus's own is used if it has been edited."""
    recogniser = recogniser.remembering()

    def accuracy(people: People[Pixels], photos: int) -> float | None:
        sample = list(chosen(people, photos).values())
        return recogniser.accuracy(sample) if len(sample) > 1 else None

    reader, source, encoding, seed = experiment.reader, experiment.source, experiment.encoding, experiment.seed
    corpus = source if is_corpus(source) else manifest and manifest.parent
    corpora = corpus and corpus_crops(reader, corpus, manifest, encoding, min(CHECKED_PHOTOS), seed)
    sets = PaperSets(reader, source_photos(reader, source, encoding) if corpus == source else experiment.files(), seed)
    automatic, checked = corpora or (sets.crops(True, True), None)

    def tables() -> Iterator[ResultTable]:
        yield from _by_verification(sets, accuracy)
        yield _against_checked(automatic, checked, accuracy)
        yield _rotation_alone(sets, accuracy)

    return list(reader.track(tables(), "Making tables", TABLES))


def _by_verification(sets: PaperSets, accuracy: Accuracy) -> Iterator[ResultTable]:
    samples = [
        (name, photos, chosen(sets.crops(verified, True), photos), chosen(sets.crops(verified, False), photos))
        for (name, verified), photos in product((("none", False), ("MLP", True)), PHOTOS)
    ]
    header = ("Verification", "Photos a person", "Both eyes", "Fewer than two eyes")
    note = "People with at least that many photos, after Viola-Jones."
    if not sets.verifier:
        note += " The photos hold too few examples to train the MLP, so it removed nothing."
    rows: list[Sequence[Cell]] = [(name, photos, len(both), len(fewer)) for name, photos, both, fewer in samples]
    yield ResultTable("People by photos per person", note, header, rows)

    rows = [(name, photos, accuracy(both, photos), accuracy(fewer, photos)) for name, photos, both, fewer in samples]
    note = "Percent, on the sets of the first table. They differ in size, and a smaller set is easier."
    yield ResultTable("Accuracy by verification and eyes", note, header, rows)

    rows = [(name, len(both), accuracy(both, FIXED_PHOTOS)) for name, _, both, _ in samples]
    note = f"Percent, on the same people with both eyes found, and {FIXED_PHOTOS} photos each."
    yield ResultTable("Accuracy at a fixed number of examples", note, ("Verification", "People", "Accuracy"), rows)


def _against_checked(automatic: People[Pixels], checked: People[Pixels] | None, accuracy: Accuracy) -> ResultTable:
    corpora = {"automatic": automatic} | ({} if checked is None else {"checked": checked})
    rows = [
        (name, len(chosen(people, photos)), photos, accuracy(people, photos))
        for (name, people), photos in product(corpora.items(), CHECKED_PHOTOS)
    ]
    note = "Percent." + " For the checked rows, correct a corpus's manifest and give --checked." * (checked is None)
    header = ("Corpus", "People", "Photos a person", "Accuracy")
    return ResultTable("An automatic corpus against a checked one", note, header, rows)


def _rotation_alone(sets: PaperSets, accuracy: Accuracy) -> ResultTable:
    rotated, unrotated = sets.crops(False, True), sets.crops(False, True, rotated=False)
    rows = [(m, len(chosen(rotated, m)), accuracy(rotated, m), accuracy(unrotated, m)) for m in PHOTOS]
    note = "Percent, on the very same photos with both eyes found. This table is not in the paper."
    header = ("Photos a person", "People", "Rotated by the eyes", "Box alone")
    return ResultTable("What the rotation itself is worth", note, header, rows)


def write_tables(folder: Path, introduction: str, tables: Sequence[ResultTable]) -> Path:
    """A CSV file each, and the page that shows them all."""
    body = [page.paragraph(introduction)]
    for number, table in enumerate(tables, 1):
        with (folder / f"table{number}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([table.header, *table.cells()])
        heading = f"<h2>Table {number}. {escape(table.title)}</h2>"
        body += [heading, page.paragraph(table.note), page.table(table.header, table.cells())]
    return page.write_page(folder / page.REPORT, "Recognition", body)
