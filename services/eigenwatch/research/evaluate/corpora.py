"""A corpus that `eigenwatch corpus` built, as it stands and as a user has corrected its manifest."""

from pathlib import Path

from eigenwatch.common.corpus_folder import MANIFEST, is_corpus
from eigenwatch.common.errors import InputError
from eigenwatch.common.types import Pixels
from eigenwatch.research.archive.labels import LabelledPhoto
from eigenwatch.research.archive.manifest import read_manifest
from eigenwatch.research.evaluate.faces import People, Reader, as_crop, shuffled


def source_photos(reader: Reader, corpus: Path, encoding: str) -> People[Path]:
    """The photographs that the corpus was made from."""
    entries = read_manifest(corpus / MANIFEST, encoding)
    return reader.grouped(LabelledPhoto(entry.file, entry.person) for entry in entries if entry.crop and entry.person)


def corpus_crops(
    reader: Reader, corpus: Path, manifest: Path | None, encoding: str, fewest: int, seed: int
) -> tuple[People[Pixels], People[Pixels] | None]:
    """The automatic corpus, and the checked one unless the corpus's own manifest is as it was written."""
    if not is_corpus(corpus):
        raise InputError(f"{manifest}: keep it in the folder of its corpus, or give that folder as FACES")
    rows = [entry for entry in read_manifest(manifest or corpus / MANIFEST, encoding) if entry.outcome.in_corpus]
    automatic = reader.files(corpus)
    checked = reader.grouped(LabelledPhoto(corpus / entry.crop, entry.person) for entry in rows)
    corrected = {*map(frozenset, automatic.values())} != {*map(frozenset, checked.values())}
    # One order for both, so that they differ only where a correction was made.
    place = {file: n for n, file in enumerate(shuffled({"": sorted(_all(automatic) | _all(checked))}, seed)[""])}

    def crops(people: People[Path]) -> People[Pixels]:
        enough = {person: sorted(own, key=place.__getitem__) for person, own in people.items() if len(own) >= fewest}
        return reader.read_people(enough, as_crop, "Reading the corpus")

    return crops(automatic), crops(checked) if manifest or corrected else None


def _all(people: People[Path]) -> set[Path]:
    return {file for own in people.values() for file in own}
