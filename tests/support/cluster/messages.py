"""Small messages, and services that note what they are given."""

import threading

from eigenwatch.common.codec import Picture, pack, unpack
from eigenwatch.messages import Faces, Frame, Region


def frame(camera, index, picture=None):
    regions = [] if picture is None else [Region(0, 0, Picture(picture))]
    return Frame(camera=camera, connection="c", index=index, time=float(index), size=(64, 64), regions=regions)


class Collector:
    def __init__(self):
        self.messages = []
        self.open = threading.Event()
        self.open.set()

    def handle(self, message):
        self.open.wait()
        self.messages.append(message)
        return []

    def indexes(self, camera):
        return [message.index for message in self.messages if message.camera == camera and hasattr(message, "index")]


class Tally:
    """Answers each frame with how many its camera has sent, which is right only if state moves with offsets."""

    def __init__(self):
        self.counts = {}

    def save(self, key):
        return pack(self.counts.get(key, 0))

    def restore(self, key, state):
        self.counts[key] = unpack(state, int) if state else 0

    def handle(self, message):
        self.counts[message.camera] = count = self.counts.get(message.camera, 0) + 1
        track = {"id": str(message.index), "revision": count, "start": 0, "end": 0, "ended": False, "moving": True}
        return [Faces(camera=message.camera, connection="c", crops=[], **track)]
