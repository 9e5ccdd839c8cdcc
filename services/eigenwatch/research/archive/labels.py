"""Which photo shows whom: from a folder per person, or a CSV of file and name."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from eigenwatch.common.errors import InputError
from eigenwatch.common.names import clean_name
from eigenwatch.research.archive.table import CsvTable, Layout, Row
from eigenwatch.vision.photos import CLUTTER_SUFFIXES, is_clutter, photo_files

PHOTO_WORDS = ("file", "photo", "image", "picture")
HEADINGS = {
    "file": ["path", *(word + ending for word in PHOTO_WORDS for ending in ("", "name", "path", "file"))],
    "name": ["person", "personname", "fullname", "name", "label", "identity", "subject"],
}
PHOTO_NAME = re.compile(r".\.(jpe?g|png|webp|bmp|gif|tiff?|p[gp]m|avif|hei[cf])$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class LabelledPhoto:
    file: Path
    person: str
    problem: str = ""
    """Why the label cannot be used."""


def read_labels(source: Path, encoding: str = "utf-8") -> Iterator[LabelledPhoto]:
    if source.is_dir():
        return read_folders(source)
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if not source.is_file() or PHOTO_NAME.search(source.name):
        raise InputError(f"{source}: give a folder with a sub-folder for each person, or a CSV of file and name")
    table = CsvTable(source, encoding)
    layout = table.layout(HEADINGS) or _headless_layout(table)
    return (_from_row(row, source) for row in table.rows(layout))


def read_folders(source: Path) -> Iterator[LabelledPhoto]:
    for entry in entries(source):
        if not entry.is_dir():
            yield LabelledPhoto(entry, "", "not in a person's folder")
            continue
        if not os.access(entry, os.R_OK | os.X_OK):  # the walk would pass over it in silence
            yield LabelledPhoto(entry, "", "no permission to read this folder")
        yield from (_labelled(file, entry.name) for file in photo_files(entry))


def entries(folder: Path) -> list[Path]:
    """What a folder holds, without clutter, in a stable order."""
    try:
        held = sorted((path for path in folder.iterdir() if not is_clutter(path)), key=str)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    return [path for path in held if path.suffix.lower() not in CLUTTER_SUFFIXES or path.is_dir()]


def _headless_layout(table: CsvTable) -> Layout:
    """With no header that we know, the data start at the first row of a photo and one other cell."""
    for delimiter, line, cells in table.opening():
        files = [column for column, cell in enumerate(cells) if PHOTO_NAME.search(cell)]
        names = [column for column, cell in enumerate(cells) if cell and column not in files]
        if len(files) == 1 and names:
            if len(names) > 1:
                break
            return Layout(delimiter, {"file": files[0], "name": names[0]}, [""] * len(cells), line)
    raise InputError(f"{table.path}: cannot tell which columns hold the photo and the person; head them file and name")


def _from_row(row: Row, source: Path) -> LabelledPhoto:
    where, name = f"line {row.line}: ", row.cells["name"]
    if not row.cells["file"]:
        return LabelledPhoto(source, name, f"{where}no file is given")
    file = source.parent / row.cells["file"].replace("\\", "/")
    if row.overflows:
        return LabelledPhoto(
            file, name, f"{where}more cells than columns; put quotes round a name that holds the separator"
        )
    return _labelled(file, name, where)


def _labelled(file: Path, name: str, where: str = "") -> LabelledPhoto:
    try:
        return LabelledPhoto(file, clean_name(name))
    except InputError as error:
        return LabelledPhoto(file, "", f"{where}{error}")
