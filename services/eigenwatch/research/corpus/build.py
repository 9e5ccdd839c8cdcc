"""One run: list the photos, examine those that are new, judge each person, and write the corpus."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from eigenwatch.common.errors import EigenwatchError, InputError
from eigenwatch.common.parallel import in_parallel
from eigenwatch.research.archive.labels import read_labels
from eigenwatch.research.archive.manifest import ManifestRow, Outcome
from eigenwatch.research.archive.progress import ProgressReporter, untracked
from eigenwatch.research.corpus.destination import Destination
from eigenwatch.research.corpus.filenames import Namer
from eigenwatch.research.corpus.method import CandidateFace, Decision, Examined, Method, to_jpeg
from eigenwatch.research.corpus.report import write_report
from eigenwatch.research.corpus.run_cache import Listed, RunCache, Waiting, storable
from eigenwatch.storage.corpus_store import errors_as_os_errors
from eigenwatch.vision.align import CROP_SIDE
from eigenwatch.vision.detection import resized
from eigenwatch.vision.photos import read_photo

COMMIT_EVERY = 50  # photos, which is the most that a crash can cost
SKIPPED = (Outcome.UNREADABLE, Outcome.BAD_LABEL)


@dataclass(frozen=True)
class Summary:
    counts: dict[Outcome, int]
    people: int
    """With at least one crop."""
    examined: int
    """Files that this run read; the rest were known from an earlier one."""
    notes: list[str]

    @property
    def skipped(self) -> int:
        return sum(self.counts[outcome] for outcome in SKIPPED)


def build_corpus(
    source: Path,
    folder: Path,
    method: Method,
    *,
    encoding: str = "utf-8",
    track: ProgressReporter = untracked,
    skipped: Callable[[ManifestRow], None] = lambda _: None,
) -> Summary:
    destination = Destination(folder, source)
    labels = destination.outside(read_labels(source, encoding))
    try:
        with errors_as_os_errors(), closing(destination.open()) as cache, threadpool_limits(1):
            if not cache.list_photos(labels, method.fingerprint):
                raise InputError(f"{source}: no photos")
            examined = _examine(cache, method, track)
            notes = method.prepare(*cache.sample())
            destination.clear(cache, notes)
            counts, people = _judge(cache, method, destination, track, notes)
            destination.write_manifest(cache)
            write_report(folder, method.description, counts, notes, cache.judged())
            for entry in cache.judged() if any(counts[outcome] for outcome in SKIPPED) else ():
                if entry.outcome in SKIPPED:
                    skipped(entry)
    except (OSError, UnicodeEncodeError) as error:
        raise EigenwatchError(f"{folder}: cannot write the corpus ({_cause(error)})") from error
    return Summary(counts, people, examined, notes)


def _cause(error: Exception) -> str:
    if isinstance(error, UnicodeEncodeError):
        return "a name does not fit this locale's file names; set PYTHONUTF8=1"
    return getattr(error, "strerror", None) or str(error)


def _examine(cache: RunCache, method: Method, track: ProgressReporter) -> int:
    def work(waiting: Waiting) -> tuple[str, tuple[list[CandidateFace], list[bytes]] | InputError]:
        try:
            photo = read_photo(waiting.file)
        except InputError as error:
            return waiting.stamp, error
        found = method.examine(photo, waiting.alone)
        pictures = [crop for _, crop in found] or [resized(photo.pixels, CROP_SIDE / max(photo.pixels.shape))]
        return waiting.stamp, ([face for face, _ in found], [to_jpeg(picture) for picture in pictures])

    count, waiting = cache.waiting()
    for done, (stamp, result) in enumerate(track(in_parallel(work, waiting), "Finding faces", count), 1):
        if isinstance(result, InputError):
            cache.add_unreadable(stamp, str(result))
        else:
            cache.add_examined(stamp, *result)
        if done % COMMIT_EVERY == 0:
            cache.commit()
    cache.drop_unlisted()
    return count


def _judge(
    cache: RunCache, method: Method, destination: Destination, track: ProgressReporter, notes: list[str]
) -> tuple[dict[Outcome, int], int]:
    counts = Counter(dict.fromkeys((*method.outcomes, Outcome.NO_FACE, *SKIPPED), 0))
    people, kept = cache.people(), 0
    folders = Namer(people.values(), destination.reserved)
    for key, person in track(people.items(), "Comparing photos", len(people)):
        photos = cache.photos(key)
        folder = folders.name(person) if key else ""
        if key:
            notes += _naming_notes(person, folder, photos)
        entries = destination.write_person(cache, folder, photos, _verdicts(cache, method, photos))
        counts.update(entry.outcome for entry in entries)
        kept += any(entry.outcome.in_corpus for entry in entries)
    return dict(counts), kept


def _verdicts(cache: RunCache, method: Method, photos: list[Listed]) -> list[Decision]:
    faces = [
        Examined(storable(one.file.name), one.faces, partial(cache.picture, one.stamp)) for one in photos if one.faces
    ]
    judged = iter(method.judge(faces) if faces else [])
    return [next(judged) if photo.faces else _without_face(photo) for photo in photos]


def _without_face(photo: Listed) -> Decision:
    if photo.problem:
        return Decision(Outcome.UNREADABLE if photo.stamp else Outcome.BAD_LABEL, photo.problem)
    return Decision(Outcome.NO_FACE, "no face was found")


def _naming_notes(person: str, folder: str, photos: list[Listed]) -> Iterator[str]:
    if folder != person:
        yield f'"{person}" cannot be the name of a folder here, so their crops go in "{folder}".'
    for spelling in sorted({photo.person for photo in photos} - {person}):
        yield f'"{spelling}" was taken to be "{person}".'
