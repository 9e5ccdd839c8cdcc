import csv
import shutil

import pytest

from eigenwatch.research.corpus.build import build_corpus
from eigenwatch.research.corpus.confidence import ConfidenceMethod
from eigenwatch.vision.stack import built_in_stack


@pytest.fixture
def source(tmp_path, orl):
    """Ann, Bob and Cy, with 0.pgm to 3.pgm each."""
    for person, photos in zip(("Ann", "Bob", "Cy"), orl.values(), strict=False):
        (tmp_path / "source" / person).mkdir(parents=True)
        for number, photo in enumerate(photos[:4]):
            shutil.copy(photo, tmp_path / "source" / person / f"{number}.pgm")
    return tmp_path / "source"


@pytest.fixture
def dest(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def build(dest):
    def run(source, method=None, folder=dest, **options):
        return build_corpus(source, folder, method or ConfidenceMethod(built_in_stack()), **options)

    return run


@pytest.fixture
def manifest(dest):
    def read():
        with (dest / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    return read
