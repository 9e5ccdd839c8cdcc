"""Data that leaves the site as a file. Each export is audited."""

import contextlib
import itertools
import json
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from datetime import tzinfo
from typing import IO

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.errors import NotFoundError
from eigenwatch.storage.people import get_person
from eigenwatch.storage.samples import stored_samples
from eigenwatch.storage.visits import VisitFilter, all_visits, csv_lines, iso_time, visit_crop


def export_visits(
    context: SiteContext, wanted: VisitFilter, limit: int | None = None, zone: tzinfo | None = None
) -> Iterator[str]:
    """Lines of CSV, newest first. Times are in `zone`, or in the site's."""
    with context.change() as change:
        change.audit("export", "visits", detail=wanted.person and f"of {wanted.person}")
    return csv_lines(itertools.islice(all_visits(context.database, wanted), limit), zone)


def export_person(context: SiteContext, id: str, file: IO[bytes]) -> None:
    """All that is held about them, as a zip. Faces that they were said not to be are left out."""
    with context.change() as change:
        person = get_person(change.connection, id)
        change.audit("export", id)
    with context.database.read() as connection:
        rows = [sample for sample in stored_samples(connection, id) if sample.origin != "rejected"]
    visits = list(all_visits(context.database, VisitFilter(person=id)))
    times = {
        key: value and iso_time(value)
        for key, value in asdict(person).items()
        if key in ("created", "expires", "last_seen")
    }
    described = [
        {"id": row.id, "origin": row.origin, "created": iso_time(row.created), "file": row.file}
        | {"vector": row.embedding.vector.tolist()}
        for row in rows
    ]
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(
            "person.json", json.dumps(asdict(person) | times | {"samples": described}, indent=1, ensure_ascii=False)
        )
        archive.writestr("visits.csv", "".join(csv_lines(visits)).encode("utf-8-sig"))
        for row in rows:
            archive.writestr(f"samples/{row.origin}/{row.id}.jpg", row.portrait or row.crop)
        for visit in visits:
            with contextlib.suppress(NotFoundError), context.database.read() as connection:
                archive.writestr(f"visits/{visit.id}.jpg", visit_crop(connection, visit.id)[0])
