"""One face being followed: its best crops, what it looks like, and when that is worth passing on."""

import math

import msgspec
import numpy as np
from msgspec.structs import replace

from eigenwatch.common.types import Box, Floats
from eigenwatch.messages import POSTER_SECONDS, Crop
from eigenwatch.pipeline.detect.backdrop import Backdrop, is_restored
from eigenwatch.pipeline.detect.search import Found
from eigenwatch.vision.detection import Detection, Detector
from eigenwatch.vision.features import Encoder, features_of, unit
from eigenwatch.vision.quality import quality
from eigenwatch.vision.thumbnail import UNCHANGED, difference, thumbnail
from eigenwatch.vision.tracker import LONGEST_GAP, Axes, Track, distance, is_in_place

LONGEST_HIDDEN = 10  # seconds
IN_VIEW = 2  # seconds for which a missed face is searched for closely; head turns and crossings take less
BEST_CROPS, MOST_CROPS = 4, 6  # the others are kept only if they are encoded already
GOOD = 0.2  # quality of a 35 px face, from which most enrolled people can be named
CLEAR = 0.45  # quality at which one frame is proof of a face
CLEARER = 1.5  # times the quality of an encoded crop; one less good raises its cosine by under 0.06
RECENT_FRAMES = 100  # more than are sampled while a face may be hidden
MOST_BESIDE = 100
KEEP_ALIVE = (5, 60)  # seconds, growing with the visit; each brings the newest model to bear on it


def crop_quality(crop: Crop) -> float:
    return quality(crop.traits) + 1e-6 * crop.traits.width  # of unusable crops the largest is best


class FaceTrack(msgspec.Struct, kw_only=True, eq=False):
    """Each detection begins as a track of one frame, which association may join to an older one."""

    id: str
    track: Track
    crops: list[Crop]
    frames: list[int]
    """The latest in which it was there."""
    path: list[tuple[float, Box]] = []
    landmarks: list[list[float]]
    """From the corner of its box, in widths, when it was last surely seen."""
    first_thumbnail: np.ndarray | None
    thumbnail: np.ndarray | None
    """Of its latest sure detection."""
    usual_change: float | None = None
    """Of its thumbnail, from one frame to the next."""

    detections: int = 1
    sure_detections: int
    is_certain: bool
    """The detector was surer of it than it is of any drawing."""
    changed: int = 0
    """Detections in which it was elsewhere than at first, or looked different."""
    worn: int = 0
    """Detections in which it was at `worn_at` from another face."""
    worn_at: Axes | None = None
    is_reflection: bool = False
    shared_place: bool = False
    """Another face was just where it is, a frame before or after. Alone, it is then that face covered or misaligned."""

    has_arrived: bool = False
    """It came into a view that had been seen without it."""
    start_patches: tuple[np.ndarray, np.ndarray] | None = None
    """The backdrop where it began, before it came and with it."""
    has_left_start: bool = False

    beside: list[str] = []
    joined: list[str] = []
    """Pieces of it that were passed on as visits of their own."""
    revision: int = 0
    """How many times it has been passed on."""
    sent_at: float = 0
    sent_quality: float = 0
    sent_in_view: bool = False

    @classmethod
    def begin(cls, id: str, face: Found, detector: Detector, time: float, gap: float) -> "FaceTrack":
        """ByteTrack's two tiers: a detection that the detector is unsure of can continue a face, but proves none."""
        margin = face.confidence - detector.sure
        small = thumbnail(face.crop.picture.pixels) if margin >= 0 else None
        track = Track.begin(face.box, time, gap)
        if margin < -0.1:  # as low as shirts and furniture score, so stillness must not keep it
            track.missed = time
        return cls(
            id=id,
            track=track,
            crops=[face.crop],
            frames=[face.crop.frame],
            landmarks=((face.landmarks - face.box[:2]) / face.box[2]).tolist(),
            first_thumbnail=small,
            thumbnail=small,
            sure_detections=int(margin >= 0),
            is_certain=margin >= 0.05,
        )

    def absorb(self, other: "FaceTrack") -> None:
        """`other` began later."""
        self.changed += other.changed if self._is_unchanged_in(other) else other.detections
        if other.worn_at and math.dist(other.worn_at, self.worn_at or other.worn_at) < 0.3:  # a print sways so much
            self.worn, self.worn_at = self.worn + other.worn, self.worn_at or other.worn_at
        self.detections += other.detections
        self.sure_detections += other.sure_detections
        self.is_certain |= other.is_certain
        self._take_thumbnails(other)
        self.track.extend(other.track)
        self.frames = sorted({*self.frames, *other.frames})[-RECENT_FRAMES:]
        self.path = sorted(self.path + other.path)
        crops = sorted(self.crops + other.crops, key=crop_quality, reverse=True)
        self.crops = (crops[:BEST_CROPS] + [crop for crop in crops[BEST_CROPS:] if crop.vector is not None])[
            :MOST_CROPS
        ]
        if other.revision:
            # What has been passed on keeps its id. If both have, the later one's visit is withdrawn.
            if self.revision:
                self.joined = [*self.joined, other.id, *other.joined]
            else:
                self.id, self.joined, self.revision = other.id, other.joined, other.revision
            self.sent_at = self.sent_quality = 0
        self.stand_beside(other.beside)

    def note_frame(self, index: int) -> None:
        self.frames = [*self.frames, index][-RECENT_FRAMES:]

    def note_worn(self, place: Axes | None) -> None:
        self.worn, self.worn_at = int(place is not None), place

    def stand_beside(self, ids: list[str]) -> None:
        self.beside = [other for other in dict.fromkeys(self.beside + ids) if other != self.id][-MOST_BESIDE:]

    def check_start(self, backdrop: Backdrop) -> None:
        """Notes once that its first place is empty again: it has walked on, or the backdrop shows there."""
        first, patches = self.track.first_box, self.start_patches
        self.has_left_start = (
            self.has_left_start
            or distance(first, self.track.box) > 1
            or (patches is not None and is_restored(*patches, backdrop.patch(first)))
        )

    def expected(self, time: float) -> Detection:
        """With no confidence if it has been missed, since what moves there may then be somebody else."""
        box = self.track.expected(time)
        return Detection(box, np.multiply(self.landmarks, box[2]) + box[:2], float(self.track.missed is None))

    def shares_frame_with(self, other: "FaceTrack") -> bool:
        return not set(self.frames).isdisjoint(other.frames)

    @property
    def quality(self) -> float:
        return crop_quality(self.crops[0])

    @property
    def encoded_quality(self) -> float | None:
        return next((crop_quality(crop) for crop in self.crops if crop.vector is not None), None)

    def encode(self, encoder: Encoder) -> None:
        """Its best crop, unless one that is nearly as good is encoded already."""
        if self.encoded_quality is None or self.quality >= CLEARER * self.encoded_quality:
            self.crops[0] = replace(self.crops[0], vector=features_of(encoder, self.crops[0].picture))

    def appearance(self) -> Floats:
        """The mean of its encoded crops, the better ones counting for more."""
        return unit(np.sum([crop_quality(crop) * crop.vector for crop in self.crops if crop.vector is not None], 0))

    @property
    def is_moving(self) -> bool:
        """A share, since whoever passes a poster disturbs its box now and then."""
        return 4 * self.changed > self.detections

    @property
    def may_be_poster(self) -> bool:
        return not self.is_moving and self.track.end - self.track.start >= (
            POSTER_SECONDS if self.has_arrived else IN_VIEW
        )

    @property
    def is_worn(self) -> bool:
        """A share, since the wearer's own face is missed now and then."""
        return 4 * self.worn >= 3 * self.detections

    @property
    def is_face(self) -> bool:
        if self.is_worn and not self.is_certain:
            return bool(self.revision)
        if self.sure_detections == 1:
            return self.is_moving or (self.quality >= CLEAR and not self.shared_place) or bool(self.revision)
        return self.sure_detections > 1

    def is_in_view(self, time: float) -> bool:
        return self.track.missed is None or time - self.track.missed < IN_VIEW

    def is_over(self, time: float) -> bool:
        """What was never surely a face is soon dropped, or the next face there would inherit its start."""
        if not self.sure_detections:
            return time - self.track.seen > LONGEST_GAP
        patience = LONGEST_HIDDEN + LONGEST_GAP if self.is_face else IN_VIEW
        return self.track.missed is not None and time - self.track.missed > patience

    def has_news(self, time: float) -> bool:
        if not self.is_face:
            return False
        if not self.revision:
            return self.quality >= GOOD or time - self.track.start >= 1.5
        if not (self.is_in_view(time) and self.sent_in_view):
            return self.is_in_view(time) or self.sent_in_view or not self.sent_at
        waited = time - self.sent_at
        is_better = self.quality >= 1.25 * self.sent_quality and waited >= 0.35
        is_settled = (self.revision == 1 or self.quality >= 1.15 * self.sent_quality) and waited >= 3
        return (
            is_better or is_settled or waited >= min(max((time - self.track.start) / 10, KEEP_ALIVE[0]), KEEP_ALIVE[1])
        )

    def mark_sent(self, time: float) -> None:
        self.revision += 1
        self.sent_at, self.sent_quality, self.sent_in_view = time, self.quality, self.is_in_view(time)

    def _is_unchanged_in(self, other: "FaceTrack") -> bool:
        then, now = self.first_thumbnail, other.first_thumbnail
        looks_alike = then is None or now is None or difference(then, now) <= UNCHANGED
        return looks_alike and is_in_place(self.track.first_box, other.track.first_box)

    def _take_thumbnails(self, other: "FaceTrack") -> None:
        if other.first_thumbnail is None or other.track.seen < self.track.seen:
            return
        if self.thumbnail is None:
            self.first_thumbnail = other.first_thumbnail
        else:
            change = difference(self.thumbnail, other.first_thumbnail)
            self.usual_change = other.usual_change or (2 * (self.usual_change or change) + change) / 3
        self.thumbnail, self.landmarks = other.thumbnail, other.landmarks
