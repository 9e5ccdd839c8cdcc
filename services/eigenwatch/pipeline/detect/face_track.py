"""One face being followed: its best crops, and when they are worth passing on."""

import msgspec
import numpy as np

from eigenwatch.messages import Crop
from eigenwatch.vision.align import LANDMARKS
from eigenwatch.vision.detection import Detection
from eigenwatch.vision.quality import quality
from eigenwatch.vision.tracker import Track

BEST_CROPS = 3
GOOD = 0.2  # quality at which a first verdict is worth its cost
CLEAR = 0.45  # quality at which one frame is proof of a face
UNPROVEN = 0.7  # seconds
MOST_BESIDE = 100
KEEP_ALIVE = (5, 60)  # seconds, growing with the visit; each brings the newest model to bear on it


def crop_quality(crop: Crop) -> float:
    return quality(crop.traits) + 1e-6 * crop.traits.width  # of unusable crops the largest is best


class FaceTrack(msgspec.Struct):
    id: str
    track: Track
    crops: list[Crop] = []
    sure_looks: int = 0
    beside: list[str] = []
    revision: int = 0
    """How many times it has been passed on."""
    sent_at: float = 0
    sent_quality: float = 0
    appearance: np.ndarray | None = None
    usual_change: float = 0.06
    """Of its appearance, from one look to the next."""
    doubt: Crop | None = None
    """A crop that looked like somebody else, held until the next one says whether it was."""
    doubt_at: float = 0
    trusted_at: float = 0
    landmarks: list[list[float]] = msgspec.field(default_factory=LANDMARKS.tolist)
    """From the corner of its box, when it was last surely seen."""
    is_fixture: bool | None = None
    """Whether it is a poster that already had its visit. None until checked."""

    def keep(self, crop: Crop) -> None:
        self.crops = sorted([*self.crops, crop], key=crop_quality, reverse=True)[:BEST_CROPS]

    def expected(self, time: float) -> Detection:
        box = self.track.expected(time)
        return Detection(box, np.add(self.landmarks, box[:2]), 1)

    def share_frame(self, ids: list[str]) -> None:
        new = [other for other in ids if other != self.id and other not in self.beside]
        self.beside = (self.beside + new)[-MOST_BESIDE:]

    @property
    def is_face(self) -> bool:
        if self.sure_looks == 1:
            return self.track.is_moving or crop_quality(self.crops[0]) >= CLEAR
        return self.sure_looks > 1

    def is_over(self, time: float) -> bool:
        """What was never surely a face is soon dropped, or the next face there would inherit its start."""
        return self.track.is_lost(time) or (not self.sure_looks and time - self.track.seen > UNPROVEN)

    def has_news(self, time: float) -> bool:
        best, waited = crop_quality(self.crops[0]), time - self.sent_at
        if not self.revision:
            return best >= GOOD or time - self.track.start >= 1.5
        gain = best / self.sent_quality
        settled = self.revision == 1 or gain >= 1.15
        is_stale = waited >= min(max((time - self.track.start) / 10, KEEP_ALIVE[0]), KEEP_ALIVE[1])
        return (gain >= 1.25 and waited >= 0.35) or (settled and waited >= 3) or is_stale

    def mark_sent(self, time: float) -> None:
        self.revision += 1
        self.sent_at, self.sent_quality = time, crop_quality(self.crops[0])
