"""The Python API. The commands are thin layers over it."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from types import EllipsisType
from typing import IO, Any, TypeAlias, TypedDict, Unpack

from eigenwatch.actions import corrections, enrolment
from eigenwatch.actions.audit import NamedAuditEntry, read_audit
from eigenwatch.actions.cameras import add_camera, change_camera, remove_camera
from eigenwatch.actions.enrolment import Enrolment, Submission
from eigenwatch.actions.export import export_person, export_visits
from eigenwatch.actions.forgetting import finish_erasures, forget, forget_overdue
from eigenwatch.actions.people import merge, rename, set_consent
from eigenwatch.actions.reencoding import reencode
from eigenwatch.actions.rejudging import rejudge
from eigenwatch.actions.retraining import Retrained, run_retrain
from eigenwatch.actions.rollback import roll_back
from eigenwatch.actions.samples import move_samples, remove_sample
from eigenwatch.actions.schedule import is_retrain_owed
from eigenwatch.actions.undo import RecentChange, recent_changes, undo
from eigenwatch.common.corpus_folder import is_corpus
from eigenwatch.common.errors import EigenwatchError, InputError, NotFoundError, UnavailableError
from eigenwatch.common.names import clean_name
from eigenwatch.common.periods import period
from eigenwatch.messages import Verdict
from eigenwatch.pipeline.record.upkeep import keep_up
from eigenwatch.settings import Camera, load_settings
from eigenwatch.settings.folder import site_folder
from eigenwatch.site.accounts import Accounts
from eigenwatch.site.backups.backup import Contents, back_up
from eigenwatch.site.backups.restore import Restored, restore
from eigenwatch.site.files.identify import identify, judged_batches
from eigenwatch.site.resources import Resources
from eigenwatch.site.results import IdentifiedFace, Scan, Skipped
from eigenwatch.site.running.visit_watch import VisitWatch
from eigenwatch.storage.models import ModelInfo, list_models
from eigenwatch.storage.people import Person, list_people, person_named
from eigenwatch.storage.samples import SampleInfo, samples_of
from eigenwatch.storage.visits import StoredVisit, VisitFilter, all_visits
from eigenwatch.vision.photos import given_files
from eigenwatch.vision.stack import Stack, built_in_stack

PathLike: TypeAlias = str | os.PathLike[str]


class VisitFilters(TypedDict, total=False):
    person: str | None
    """A name."""
    camera: str | None
    verdict: Verdict | None
    since: date | None
    until: date | None
    """A date without a time includes that whole day."""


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
        self.accounts = Accounts(self._context)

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
        self,
        *paths: PathLike,
        name: str | None = None,
        same_person: bool = False,
        another_person: bool = False,
        progress: Callable[[float], None] = _ignore,
    ) -> Enrolment:
        """Folders that have a folder for each person or, with `name`, one person's photos.

        A photo that does not match the person's others is refused, unless it is said to be the same person all
        the same, or another person, who then gets the name with a number.
        """
        is_sorted = name is None and all(is_corpus(Path(path)) for path in paths)  # `corpus` has compared them
        identity = enrolment.identity_from(same_person or (is_sorted and not another_person), another_person)
        if another_person and name is None:
            raise InputError("to enrol another person of the same name, give the name and their photos alone")
        if name is None:
            photos = [photo for path in paths for photo in enrolment.submissions_in(Path(path))]
        else:
            files = given_files(map(Path, paths))
            photos = [Submission(clean_name(name), str(file), file) for file in files]
        done = iter(range(1, len(photos) + 1))
        result = enrolment.enrol(self._context, photos, lambda: progress(next(done) / len(photos)), identity=identity)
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
        rotate: int | str | None = None,
        aspect: str | float | None = None,
        stop: threading.Event | None = None,
        progress: Callable[[float], None] = _ignore,
    ) -> Scan:
        """The visits in recorded files. With `keep` they are stored and buffered, as a camera's are."""
        from eigenwatch.site.files.scan import ScanOptions, scan

        target, small = (Path(path) if path else None for path in (annotate, substreams))
        options = ScanOptions(camera and clean_name(camera), start, keep, target, small, rotate, aspect)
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

    def samples(self, name: str) -> list[SampleInfo]:
        person = self.person(name)
        with self.resources.database.read() as connection:
            return samples_of(connection, person.id)

    def remove_sample(self, name: str, sample: str) -> None:
        remove_sample(self._context, self.person(name).id, sample)
        rejudge(self._context)

    def move_samples(self, name: str, *samples: str, to: str) -> None:
        """Gives them, with their visits, to another person, who is enrolled if new."""
        move_samples(self._context, self.person(name).id, samples, name=to)
        rejudge(self._context)

    def rename(self, name: str, new_name: str) -> None:
        rename(self._context, self.person(name).id, new_name)

    def merge(self, name: str, into: str, *, consent_of: str | None = None) -> None:
        """Gives one person's samples and visits to another. If their consents differ, say whose is to hold."""
        chosen = self.person(consent_of).id if consent_of else None
        merge(self._context, self.person(name).id, self.person(into).id, chosen)
        rejudge(self._context)

    def consent(
        self, name: str, *, reference: str | EllipsisType | None = ..., expires: date | EllipsisType | None = ...
    ) -> Person:
        """Where a person's consent is recorded, and when to forget them. None removes either; one left out stays."""
        person = self.person(name)
        until = person.expires if expires is ... else period(expires, None)[0]
        set_consent(self._context, person.id, person.consent if reference is ... else reference, until)
        return self.person(name)

    def export(self, name: str, file: IO[bytes]) -> None:
        """Writes all that is held about a person as a zip."""
        export_person(self._context, self.person(name).id, file)

    def forget(self, name: str) -> None:
        """Erases a person from every store. A retrain follows, so that the others lose nothing by it."""
        try:
            person = self.person(name)
        except NotFoundError:
            finish_erasures(self._context)  # an interrupted erasure has usually removed the name already
            raise
        try:
            forget(self._context, person.id)
        finally:
            with contextlib.suppress(EigenwatchError):  # the retrain stays owed, and the next `run` does it
                self._retrain_if_owed()

    def visits(self, **filters: Unpack[VisitFilters]) -> Iterator[StoredVisit]:
        """Newest first."""
        return all_visits(self.resources.database, self._visit_filter(**filters))

    def visits_csv(self, limit: int | None = None, **filters: Unpack[VisitFilters]) -> Iterator[str]:
        """The same, as lines of CSV. The export is audited."""
        return export_visits(self._context, self._visit_filter(**filters), limit)

    def confirm(self, *visits: str, name: str) -> None:
        """Says that the visits with these ids are this person, who is enrolled from them if new."""
        corrections.confirm(self._context, visits, name=name)
        rejudge(self._context)

    def reject(self, *visits: str, name: str | None = None) -> None:
        """Says that they are not this person: by default whoever each was named as, or was closest to."""
        corrections.reject(self._context, visits, self.person(name).id if name else None)
        rejudge(self._context)

    def dismiss(self, *visits: str) -> None:
        """Says that they are not faces, and erases them."""
        corrections.dismiss(self._context, visits)
        rejudge(self._context)

    def changes(self, limit: int = 100) -> list[RecentChange]:
        """Recent answers and changes to people, newest first."""
        return recent_changes(self._context, limit)

    def undo(self, change: int | None = None) -> str:
        """Reverses the change with this id, by default the latest that still stands. Returns its summary."""
        summary = undo(self._context, change)
        rejudge(self._context)
        return summary

    def cameras(self) -> list[Camera]:
        self.resources.seed_cameras()
        return self.resources.cameras()

    def add_camera(self, name: str, url: str, **fields: Any) -> Camera:
        """`fields` are any others of a `Camera`. A name that is taken is refused."""
        self.resources.seed_cameras()
        return add_camera(self._context, {"name": name, "url": url, **fields}, allow_files=True)

    def change_camera(self, name: str, /, **fields: Any) -> Camera:
        """The fields that are left out stay."""
        self.resources.seed_cameras()
        return change_camera(self._context, name, fields, allow_files=True)

    def remove_camera(self, name: str) -> None:
        """Its visits stay."""
        self.resources.seed_cameras()
        remove_camera(self._context, name)

    def audit(
        self,
        limit: int = 100,
        *,
        who: str | None = None,
        action: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> list[NamedAuditEntry]:
        """Newest first. `who` is the name of a user or a token, even a removed one."""
        return read_audit(self._context, limit, who=who, action=action, since=since, until=until)

    def backup(self, file: PathLike, *, overwrite: bool = False) -> Contents:
        """Writes the whole site to one file, which holds faces and passwords."""
        return back_up(self.resources, Path(file), overwrite=overwrite)

    def restore(self, file: PathLike, *, replace: bool = False) -> Restored:
        """Puts a backup into this site, which must be empty unless `replace` is set."""
        return restore(self.resources, Path(file), replace=replace)

    def install_weights(self, source: PathLike | None = None, *, built_in: bool = False) -> int:
        """Moves the site to a folder of weights, the default ones or the built-in stack. Returns the version."""
        folder = Path(source) if source else self.settings.weights
        with self.resources.alone():
            try:
                stack = built_in_stack() if built_in else self.resources.weights.install(folder)
            except UnavailableError as error:
                raise UnavailableError(f"{error}. Fetch the weights elsewhere, and give their folder") from None
            self.resources.adopt(stack, is_chosen=True)
            return reencode(self._context, stack)

    def _retrain_if_owed(self) -> None:
        if is_retrain_owed(self._context) and not self.resources.has_retrain_service():
            run_retrain(self._context, scheduled=True)
            rejudge(self._context)

    def _visit_filter(
        self,
        person: str | None = None,
        camera: str | None = None,
        verdict: Verdict | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> VisitFilter:
        id = self.person(person).id if person else None
        return VisitFilter(id, clean_name(camera) if camera else None, verdict, *period(since, until))
