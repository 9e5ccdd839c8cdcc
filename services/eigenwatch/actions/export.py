"""All that the site holds about one person, as a zip file."""

import contextlib
import json
import zipfile
from dataclasses import asdict
from typing import IO

from sqlalchemy import select

from eigenwatch.actions.context import SiteContext
from eigenwatch.common.codec import unpack
from eigenwatch.common.errors import NotFoundError
from eigenwatch.common.types import Embedding
from eigenwatch.storage.people import get_person
from eigenwatch.storage.tables import samples
from eigenwatch.storage.visits import VisitFilter, all_visits, csv_lines, iso_time, visit_crop


def export_person(context: SiteContext, id: str, file: IO[bytes]) -> None:
    """Faces that they were said not to be are other people's, and are left out."""
    with context.change() as change:
        person = get_person(change.connection, id)
        change.audit("export", id)
    with context.database.read() as connection:
        rows = connection.execute(select(samples).where(samples.c.person == id, samples.c.origin != "rejected")).all()
    visits = list(all_visits(context.database, VisitFilter(person=id)))
    times = {
        key: value and iso_time(value)
        for key, value in asdict(person).items()
        if key in ("created", "expires", "last_seen")
    }
    described = [
        {"id": row.id, "origin": row.origin, "created": iso_time(row.created), "file": row.file}
        | {"vector": unpack(row.embedding, Embedding).vector.tolist()}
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
