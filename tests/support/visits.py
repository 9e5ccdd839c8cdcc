"""Visits made by hand, for tests that need no video."""

import time

import numpy as np

from eigenwatch.actions.photo_faces import faces_in
from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Traits
from eigenwatch.messages import Crop, Faces, Judgement, Visit
from eigenwatch.pipeline.recognize.service import Recognize
from eigenwatch.pipeline.record.service import Record

CROP = Crop(0, (0, 0, 80, 80), Traits(80, 0.5, 120, 0.1, False, 0.9), Picture(np.zeros((112, 112, 3), np.uint8)))


def _track(id, changes):
    now = time.time()
    track = {"camera": "door", "connection": "c", "revision": 1, "start": now - 2, "end": now, "ended": True}
    return track | {"id": id, "moving": True} | changes


def visit(id, person=None, score=6.0, *, stranger=True, crop=CROP, **changes):
    """Without a person it is a stranger's, unless told otherwise."""
    who = (
        {"verdict": "named", "person": person, "nearest": person}
        if person
        else {"verdict": "unknown", "stranger": stranger}
    )
    return Visit(**_track(id, changes), judgement=Judgement(**who, score=score, reason="a test", model=1), crop=crop)


def record(site, *visits):
    service = Record(site.resources.database, site.resources.context.buffer, site.settings.keep.unknown_people)
    for each in visits:
        service.handle(each)


def recognized(site, photos, **changes):
    """Each photo as a visit message from recognize."""
    recognize, visits = Recognize(site.resources.current_model()), []
    for photo in photos:
        face = faces_in(site.stack, photo)[0]
        visits += recognize.handle(
            Faces(**_track(face.id, changes), crops=[Crop(0, face.box, face.embedding.traits, face.crop)])
        )
    return visits


def pass_by(site, photos, **changes):
    """Each photo as a visit, through recognize and record. Returns the visit messages."""
    record(site, *(visits := recognized(site, photos, **changes)))
    return visits
