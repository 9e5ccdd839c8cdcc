"""Reading a CSV file as spreadsheets and people save it."""

import codecs
import csv
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from eigenwatch.common.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100  # rows
MAX_LINE = 100_000


@dataclass(frozen=True)
class Layout:
    delimiter: str
    columns: Mapping[str, int]
    header: Sequence[str]
    """Blank cells if the file has no header."""
    first_line: int


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]
    overflows: bool
    """It has text beyond the header's last column."""


class CsvTable:
    def __init__(self, path: Path, encoding: str = "utf-8") -> None:
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"{encoding}: no such text encoding") from None
        self.path = path
        self._encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding

    def opening(self) -> Iterator[tuple[str, int, list[str]]]:
        """The first rows as each delimiter would split them: delimiter, line and cells."""
        for delimiter in DELIMITERS:
            with closing(self._lines()) as lines:
                for line, text in enumerate(islice(lines, HEADER_WITHIN), 1):
                    cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                    yield delimiter, line, [cell.strip() for cell in cells]

    def layout(self, headings: Mapping[str, Sequence[str]]) -> Layout | None:
        """From the first row that names every column. Each has a list of headings, the likeliest first."""
        for delimiter, line, cells in self.opening():
            words = [re.sub(r"[\W_]", "", cell.casefold()) for cell in cells]
            found = {key: next((word for word in known if word in words), None) for key, known in headings.items()}
            columns = {key: words.index(word) for key, word in found.items() if word}
            if len(columns) == len(headings):
                if twice := [cells[column] for column in columns.values() if words.count(words[column]) > 1]:
                    raise InputError(f"{self.path}, line {line}: two columns are headed {twice[0]!r}; rename one")
                return Layout(delimiter, columns, cells, line + 1)
        return None

    def rows(self, layout: Layout) -> Iterator[Row]:
        """Without empty rows and repeats of the header."""
        lines = (text.rstrip() + "\n" for text in islice(self._lines(), layout.first_line - 1, None))
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
        line = layout.first_line
        try:
            for row in reader:
                cells = [cell.strip().lstrip("\ufeff") for cell in row]
                if any(cells) and cells != layout.header:
                    chosen = {key: "".join(cells[column : column + 1]) for key, column in layout.columns.items()}
                    yield Row(line, chosen, any(cells[len(layout.header) :]))
                line = layout.first_line + reader.line_num
        except csv.Error as error:
            raise InputError(f"{self.path}, line {line}: a quotation mark is out of place ({error})") from None

    def _lines(self) -> Generator[str, None, None]:
        try:
            with self.path.open(encoding=self._encoding) as file:
                while text := file.readline(MAX_LINE):
                    if "\0" in text:
                        raise UnicodeError
                    if len(text) == MAX_LINE:
                        raise InputError(f"{self.path}: a line is over the limit of {MAX_LINE} characters")
                    yield text
        except UnicodeError:
            raise InputError(
                f"{self.path}: not a CSV file in {self._encoding.removesuffix('-sig')}. "
                'Save it as "CSV UTF-8", or give its --encoding, such as cp1252 or utf-16'
            ) from None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
