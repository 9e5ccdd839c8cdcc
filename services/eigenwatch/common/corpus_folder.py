"""The files that mark a folder as the output of `corpus`."""

from pathlib import Path

MANIFEST = "manifest.csv"
LEDGER = ".ledger.sqlite"


def is_corpus(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() and (folder / LEDGER).is_file()
