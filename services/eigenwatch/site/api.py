"""The Python API. The commands are thin layers over it."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeAlias

from eigenwatch.actions import enrolment
from eigenwatch.actions.enrolment import Enrolment, Submission
from eigenwatch.actions.export import export_person
from eigenwatch.actions.forgetting import forget, forget_overdue
from eigenwatch.actions.reencoding import reencode
from eigenwatch.actions.rejudging import rejudge
from eigenwatch.actions.retraining import Retrained, run_retrain
from eigenwatch.actions.rollback import roll_back
from eigenwatch.common.errors import EigenwatchError, InputError, UnavailableError
from eigenwatch.common.names import clean_name
from eigenwatch.messages import Verdict
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.settings import Camera, load_settings
from eigenwatch.settings.folder import site_folder
from eigenwatch.site.files.identify import identify, judged_batches
from eigenwatch.site.integrations import forget_outside
from eigenwatch.site.resources import Resources
from eigenwatch.site.results import IdentifiedFace, Scan, Skipped
from eigenwatch.site.running.visit_watch import VisitWatch
from eigenwatch.storage.models import ModelInfo, list_models
from eigenwatch.storage.people import Person, list_people, person_named
from eigenwatch.storage.visits import StoredVisit, VisitFilter, all_visits
from eigenwatch.vision.photos import given_files
from eigenwatch.vision.stack import Stack, built_in_stack

PathLike: TypeAlias = str | os.PathLike[str]


def _ignore(*_: object) -> None:
    pass


class Site:
    """One installation. It is created on first use.

    Keyword arguments override its settings: `Site("home", false_name_rate=0.001)`.
    """

    def __init__(self, folder: PathLike | None = None, **settings: Any) -> None:
        self.folder = site_folder(folder)
        self.settings = load_settings(self.folder, settings)
        self.resources = Resources(self.folder, self.settings)
        self._context = self.resources.context

    def __enter__(self) -> "Site":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.resources.adapters.close()

    @property
    def stack(self) -> Stack:
        return self.resources.stack()

    def enroll(
        self, *paths: PathLike, name: str | None = None, progress: Callable[[float], None] = _ignore
    ) -> Enrolment:
        """Folders that have a folder for each person or, with `name`, one person's photos."""
        if name is None:
            photos = [photo for path in paths for photo in enrolment.submissions_in(Path(path))]
        else:
            files = given_files(map(Path, paths))
            photos = [Submission(clean_name(name), str(file), file) for file in files]
        done = iter(range(1, len(photos) + 1))
        result = enrolment.enrol(self._context, photos, lambda: progress(next(done) / len(photos)))
        rejudge(self._context)
        return result

    def identify(
        self, *paths: PathLike, keep: bool = False, progress: Callable[[float], None] = _ignore
    ) -> Iterator[IdentifiedFace | Skipped]:
        """Each face in these photos or folders. With `keep` they join the unlabelled buffer."""
        yield from identify(self.resources, [Path(path) for path in paths], keep, progress)
        if keep:
            keep_up(self._context)

    def scan(
        self,
        *videos: PathLike,
        camera: str | None = None,
        start: datetime | None = None,
        keep: bool = False,
        annotate: PathLike | None = None,
        substreams: PathLike | None = None,
        stop: threading.Event | None = None,
        progress: Callable[[float], None] = _ignore,
    ) -> Scan:
        """The visits in recorded files. With `keep` they are stored and buffered, as a camera's are."""
        from eigenwatch.site.files.scan import ScanOptions, scan

        target, small = (Path(path) if path else None for path in (annotate, substreams))
        options = ScanOptions(camera and clean_name(camera), start, keep, target, small)
        result = scan(self.resources, [Path(video) for video in videos], options, stop or threading.Event(), progress)
        if keep:
            keep_up(self._context)
        return result

    def run(
        self,
        cameras: Sequence[Camera] = (),
        *,
        stop: threading.Event | None = None,
        on_visit: Callable[[StoredVisit], None] = _ignore,
    ) -> None:
        """Every service, on these cameras or the site's, until `stop` is set. Open visits are closed first."""
        from eigenwatch.site.running.services import SERVICES, Services
        from eigenwatch.site.runtime import Runtime

        with self.resources.alone():
            self.resources.stack()
            watch = VisitWatch(self.resources.database)

            def report() -> None:
                for visit in watch.news():
                    on_visit(visit)

            with Runtime(self.resources.adapters.open_bus()) as runtime:
                runtime.on_stop(report)
                runtime.every("reporting", 0.05, report)
                Services(self.resources, runtime, cameras).start(SERVICES)
                while not (runtime.done.wait(0.1) or (stop and stop.is_set())):
                    pass

    def retrain(self, unlabelled: PathLike | None = None, skipped: Callable[[Skipped], None] = _ignore) -> Retrained:
        """One retrain now, on the buffer and on a folder of unlabelled photos, which are not kept."""
        if unlabelled and not Path(unlabelled).exists():
            raise InputError(f"{unlabelled}: no such folder")
        entries = []
        for batch in judged_batches(self.resources, [Path(unlabelled)], entries=True) if unlabelled else ():
            for photo in batch:
                entries += photo.entries
                if photo.problem:
                    skipped(Skipped(photo.file, photo.problem))
        forget_overdue(self._context)
        result = run_retrain(self._context, entries)
        rejudge(self._context)
        return result

    def models(self) -> list[ModelInfo]:
        """Newest first."""
        with self.resources.database.read() as connection:
            return list_models(connection)

    def rollback(self, version: int | None = None) -> int:
        """Undoes the latest retrain, or goes back to a version. Returns the version that this publishes."""
        published = roll_back(self._context, version)
        rejudge(self._context)
        return published

    def people(self) -> list[Person]:
        with self.resources.database.read() as connection:
            return list_people(connection)

    def person(self, name: str) -> Person:
        with self.resources.database.read() as connection:
            return person_named(connection, name)

    def visits(
        self,
        *,
        person: str | None = None,
        camera: str | None = None,
        verdict: Verdict | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> Iterator[StoredVisit]:
        """Newest first."""
        id = self.person(person).id if person else None
        first, last = (time.timestamp() if time else None for time in (since, until))
        return all_visits(self.resources.database, VisitFilter(id, camera and clean_name(camera), verdict, first, last))

    def export(self, name: str, file: IO[bytes]) -> None:
        """Writes all that is held about a person as a zip."""
        export_person(self._context, self.person(name).id, file)

    def forget(self, name: str) -> None:
        """Erases a person from every store, then retrains so that the others lose nothing by it."""
        try:
            person = self.person(name)
        except InputError:
            forget_overdue(self._context)  # the name is gone by the time that most erasures can be interrupted
            forget_outside(self.resources)
            raise
        forget(self._context, person.id)
        try:
            forget_outside(self.resources, person.name)
        finally:
            with contextlib.suppress(EigenwatchError):  # the site's erasure is complete, and the schedule will catch up
                run_retrain(self._context, scheduled=True)
                rejudge(self._context)

    def install_weights(self, source: PathLike | None = None, *, built_in: bool = False) -> int:
        """Moves the site to a folder of weights, the default ones or the built-in stack. Returns the version."""
        folder = Path(source) if source else self.settings.weights
        with self.resources.alone():
            try:
                stack = built_in_stack() if built_in else self.resources.weights.install(folder)
            except UnavailableError as error:
                raise UnavailableError(f"{error}. Fetch the weights elsewhere, and give their folder") from None
            self.resources.adopt(stack)
            return reencode(self._context, stack)
