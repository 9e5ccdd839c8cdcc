"""A real site with only its dashboard running, so that no camera's address is opened unless a test asks for that."""

import contextlib
import itertools
import json
import threading
import time

import cv2
import httpx
import numpy as np
from msgspec.structs import replace

from eigenwatch.actions import accounts
from eigenwatch.actions.current_model import require_model
from eigenwatch.actions.photo_faces import faces_in
from eigenwatch.actions.visit_writer import VisitWriter
from eigenwatch.dashboard.backend import Backend
from eigenwatch.dashboard.server import Server
from eigenwatch.messages import Crop, Visit
from eigenwatch.site import Site
from eigenwatch.site.running.camera_opener import CameraOpener
from eigenwatch.storage.buffer import BufferEntry
from tests.support.footage import paste

PASSWORD = "correct horse"
AWKWARD_NAMES = ["<img src=x>", "=1+1", "a/b#+", 'Zoë "Z" O\'Brien 李']


class Served:
    def __init__(self, folder, dashboard=None, opens_cameras=False, **settings):
        self._stack = contextlib.ExitStack()
        self._numbers = itertools.count()
        dashboard = {"port": 0, "requests_per_second": 10_000} | (dashboard or {})
        self.site = self._stack.enter_context(Site(folder, dashboard=dashboard, **settings))
        self.resources, self.context = self.site.resources, self.site.resources.context
        self.resources.stack()
        opener = CameraOpener(self.resources.database) if opens_cameras else None
        self.backend = Backend(self.context, self.resources.status_cache, folder, lambda: None, open_camera=opener)
        server, self._stop = Server(self.backend), threading.Event()
        self.port = server.port
        self.url = f"http://127.0.0.1:{self.port}"
        self._thread = threading.Thread(target=server.run, args=[self._stop], daemon=True)
        self._thread.start()
        self.anybody = self.client()
        self.admin, self.viewer = self.token("admin"), self.token("viewer")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._stack.close()

    def stop(self):
        self._stop.set()
        self._thread.join(60)
        assert not self._thread.is_alive()

    def client(self, **options):
        options = {"base_url": self.url, "timeout": 60, "trust_env": False, "verify": False} | options
        return self._stack.enter_context(httpx.Client(**options))

    def token(self, role):
        _, secret = accounts.add_token(self.context, f"{role} {self.port}", role)
        return self.client(headers={"Authorization": f"Bearer {secret}"})

    def user(self, name, role):
        """A client that has signed in as a new user."""
        accounts.add_user(self.context, name, role, PASSWORD)
        client = self.client()
        assert sign_in(client, name).status_code == 204
        return client

    def enrol(self, name, *photos):
        files = [("photo", (photo.name, photo.read_bytes())) for photo in photos]
        return self.admin.post("/api/people", data={"name": name}, files=files).raise_for_status().json()["person"]

    def visit(self, photo, camera="door", start=None, beside=(), **judged):
        """Stores and buffers a visit by the face in a photo. `judged` overrides the model's judgement."""
        id, start = f"{next(self._numbers):020x}", start or time.time()
        face = faces_in(self.resources.stack(), photo)[0]
        embedding = replace(face.embedding, camera=camera)
        with self.resources.database.write() as connection:
            published = require_model(connection, self.site.settings.false_name_rate)
            judgement = replace(published.judge([embedding]), **judged)
            track = {"id": id, "camera": camera, "connection": "1", "revision": 1, "beside": list(beside)}
            when = {"start": start, "end": start + 2, "ended": True, "moving": True}
            crop = Crop(0, face.box, embedding.traits, face.crop)
            VisitWriter(connection, True).record(Visit(**track, **when, judgement=judgement, crop=crop))
        facts = {"model": judgement.model, "person": judgement.person, "nearest": judgement.nearest}
        facts |= {"encoder": published.model.encoder, "time": start, "stored": time.time(), "beside": list(beside)}
        self.context.buffer.put([(BufferEntry(id=id, embeddings=[embedding], **facts), face.crop.jpeg)])
        return id

    def items(self, path, **query):
        return self.admin.get(f"/api/{path}", params=query).raise_for_status().json()["items"]


def named(person):
    return {"verdict": "named", "person": person, "nearest": person, "score": 9.0, "threshold": 4.0}


def unknown(nearest=None, score=0.5):
    return {"verdict": "unknown", "person": None, "nearest": nearest, "score": score, "threshold": 4.0}


def two_faces(left, right):
    frame = paste(paste(np.full((240, 400, 3), 90, np.uint8), left, 50, 60), right, 250, 60)
    return cv2.imencode(".png", frame)[1].tobytes()


def sign_in(client, name, password=PASSWORD, headers=None, **more):
    return client.post("/api/session", json={"name": name, "password": password, **more}, headers=headers)


def events(response):
    """The server-sent events of a streamed response, as (id, kind, data)."""
    fields = {}
    for line in response.iter_lines():
        key, _, value = line.partition(": ")
        fields[key] = value
        if not line and "event" in fields:
            yield int(fields["id"]), fields.pop("event"), json.loads(fields["data"])
