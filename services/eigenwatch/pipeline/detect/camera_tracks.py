"""The faces at one camera, from frame to frame."""

from collections.abc import Callable, Iterator, Sequence

import msgspec

from eigenwatch.common.names import derived_id
from eigenwatch.common.types import Box
from eigenwatch.messages import Frame
from eigenwatch.pipeline.detect.association import SURE, Association, appearance_odds
from eigenwatch.pipeline.detect.backdrop import Backdrop
from eigenwatch.pipeline.detect.face_track import FaceTrack
from eigenwatch.pipeline.detect.search import covering, search
from eigenwatch.vision.detection import same_face, share_inside
from eigenwatch.vision.features import Encoder
from eigenwatch.vision.stack import Stack
from eigenwatch.vision.tracker import Axes, offset

MOST_TRACKS = 200
WHOLE_VIEW = 0.9  # of the picture, changing at once: a first frame, or the lights


class CameraTracks(Association, kw_only=True):
    """All that detect knows of one camera."""

    camera: str
    encoder: str
    connection: str = ""
    replaced: str = ""
    """The connection before this one. Its ingest may not know yet that it has lost the camera."""
    index: int = -1
    time: float = 0
    backdrop: Backdrop = msgspec.field(default_factory=lambda: Backdrop.blank((0, 0)))

    def follow_encoder(self, encoder: Encoder) -> None:
        """Forgets what another encoder made of the faces."""
        if encoder.fingerprint != self.encoder:
            self.encoder = encoder.fingerprint
            for each in self.tracks.values():
                each.crops = [msgspec.structs.replace(crop, vector=None) for crop in each.crops]

    def advance(self, stack: Stack, frame: Frame, *, with_paths: bool) -> None:
        """Finds the frame's faces, and joins those that need no embedding to their tracks."""
        time, gap = frame.time, frame.time - self.time if self.index >= 0 else 0
        self.index, self.time = frame.index, time
        self._follow_size(frame.size)
        old = list(self.tracks.values())
        in_view = [each for each in old if each.is_in_view(time)]
        found = search(stack.detector, frame, [each.expected(time) for each in in_view])
        whole = [face for face in found if face.is_whole][: MOST_TRACKS - len(old)]
        new = [
            FaceTrack.begin(
                derived_id(self.camera, self.connection, frame.index, index), face, stack.detector, time, gap
            )
            for index, face in enumerate(whole)
        ]
        # A face whose place did not change is still there, and cannot be one found elsewhere.
        searched = [
            each
            for each in old
            if each.track.missed is not None
            or covering(frame, each.track.box)
            or any(same_face(each.track.box, other.track.box) for other in new if other.track.missed is None)
        ]
        self._note_arrivals(frame, new)
        wearers = [each.track.box for each in new + in_view if each.sure_detections]
        for each in new:
            each.note_worn(_place_on_chest(each.track.box, wearers))
            each.path = [(time, each.track.box)] * with_paths
            self.add(each, searched)
        for each in old:
            if each not in searched:
                each.note_frame(frame.index)
        self.join(stack.encoder)
        cut_off = [face.box for face in found if not face.is_whole]
        for each in searched:
            # A face that has kept its place may be cut by the edge of a region. One that has moved sticks out of it.
            if each.track.seen < time and not any(share_inside(box, each.track.box) > 0.8 for box in cut_off):
                each.track.miss(time)
        for each in self.tracks.values():
            each.track.stay(time)
            each.check_start(self.backdrop)

    def settle(self, encoder: Encoder, due: Sequence[FaceTrack]) -> None:
        """Asks the encoder about open links, and notes which faces the frame showed together."""
        self.compare(encoder, due)
        self.join(encoder)
        present = [each for each in self.tracks.values() if each.frames[-1] == self.index and each.is_face]
        for each in present:
            each.stand_beside([other.id for other in present if not same_face(each.track.box, other.track.box)])

    def end(self, encoder: Encoder, is_over: Callable[[FaceTrack], bool]) -> Iterator[FaceTrack]:
        """Takes out the tracks that are over, once they have had their last chance to be joined."""
        if ending := list(filter(is_over, self.tracks.values())):
            self.compare(encoder, ending)
            self.join(encoder, is_over)
        for each in list(filter(is_over, self.tracks.values())):
            if each.is_face:
                self.find_reflections(encoder, each)
                yield each
            self.remove(each)

    def find_reflections(self, encoder: Encoder, face: FaceTrack) -> None:
        """Of two tracks that show one face at once, the poorer is its reflection."""
        for other in self.tracks.values():
            if other is not face and other.is_face and other.shares_frame_with(face):
                for each in (face, other):
                    each.encode(encoder)
                if (appearance_odds(encoder, face, other) or 0) > SURE / 2:
                    poorer, better = sorted((face, other), key=lambda each: each.quality)
                    poorer.is_reflection, better.is_reflection = True, False

    def _note_arrivals(self, frame: Frame, new: Sequence[FaceTrack]) -> None:
        before = [self.backdrop.patch(each.track.box) for each in new]
        if self.backdrop.paint(frame) < WHOLE_VIEW:
            for each in new:
                each.has_arrived = True
        for each, patch in zip(new, before, strict=True):
            each.start_patches = patch, self.backdrop.patch(each.track.box)

    def _follow_size(self, size: tuple[int, int]) -> None:
        """Keeps tracks in place when the camera changes its resolution."""
        if size != self.backdrop.size:
            for each in self.tracks.values():
                each.track.scale(size[0] / self.backdrop.size[0], size[1] / self.backdrop.size[1])
                each.start_patches = None
            self.backdrop = Backdrop.blank(size)


def _place_on_chest(box: Box, faces: Sequence[Box]) -> Axes | None:
    """Where the box is from a face that it hangs below, as a print on a shirt does."""
    places = (offset(face, box) for face in faces)
    return next((place for place in places if abs(place[0]) < 0.7 and 1 < place[1] < 4), None)
