"""Finding faces in a frame's moving regions, at no finer a scale than they need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from eigenwatch.common.codec import Picture
from eigenwatch.common.types import Box, Floats
from eigenwatch.messages import Crop, Frame, Region
from eigenwatch.vision.align import tilt
from eigenwatch.vision.area import counts
from eigenwatch.vision.detection import Detection, Detector, centre, same_face, share_inside
from eigenwatch.vision.faces import MAX_FACES, cut_face

SMALLEST_FACE = 20
FACES_ACROSS_FRAME = 64
FACES_ACROSS_REGION = 9  # whatever moves with a face is at most this many faces wide, or is searched finely
TILTED = 0.25  # radians
FINE_EVERY = 3  # frames; in between, a region with known faces is searched at their scale


@dataclass(frozen=True, eq=False)
class Found:
    """In the frame's pixels."""

    box: Box
    landmarks: Floats
    crop: Crop
    is_whole: bool
    """Not cut by the edge of its region."""

    @property
    def confidence(self) -> float:
        return self.crop.traits.confidence


def search(detector: Detector, frame: Frame, expected: Sequence[Detection]) -> list[Found]:
    """Searches every region, then looks again, closely, wherever an expected face is tilted or did not turn up."""
    coarse = [(face, region) for region in frame.regions for face in _sweep(detector, frame, region, expected)]
    coarse = sorted((each for each in coarse if _counts(frame, *each)), key=lambda each: -each[0].confidence)
    found = [_examined(detector, frame, *each) for each in coarse[:MAX_FACES]]
    for face in expected:
        if not (home := covering(frame, face.box)):
            continue
        if abs(tilt(face.landmarks)) > TILTED and (leaning := _follow_tilt(detector, frame, home, face)):
            rivals = [other for other in found if same_face(leaning.box, other.box)]
            if all(leaning.confidence > other.confidence for other in rivals):
                found = [other for other in found if other not in rivals] + [leaning]
        if not any(same_face(face.box, other.box) for other in found):
            near = (each for each in _look_closely(detector, home, face.box) if _counts(frame, each, home))
            again = [_examined(detector, frame, each, home) for each in near]
            found += [each for each in again if not any(same_face(each.box, other.box) for other in found)]
    return found[:MAX_FACES]


def covering(frame: Frame, box: Box) -> Region | None:
    """The region in which a face at `box` would be seen."""
    in_view = share_inside(box, (0, 0, *frame.size))
    return next((region for region in frame.regions if share_inside(box, _box_of(region)) >= 0.8 * in_view), None)


def _box_of(region: Region) -> Box:
    height, width = region.picture.pixels.shape[:2]
    return region.left, region.top, width, height


def _sweep(detector: Detector, frame: Frame, region: Region, expected: Sequence[Detection]) -> list[Detection]:
    pixels = region.picture.pixels
    coarsest = max(SMALLEST_FACE, max(frame.size) / FACES_ACROSS_FRAME)
    smallest = min(coarsest, max(SMALLEST_FACE, min(pixels.shape[:2]) / FACES_ACROSS_REGION))
    known = [face.box[2] for face in expected if face.confidence and share_inside(face.box, _box_of(region))]
    if known and frame.index % FINE_EVERY:
        smallest = max(smallest, min(known) / 2.5)
    return detector.find(pixels, smallest) if min(pixels.shape[:2]) >= 2 * smallest else []


def _follow_tilt(detector: Detector, frame: Frame, region: Region, face: Detection) -> Found | None:
    """A sweep places a leaning head's landmarks badly, or misses it. This starts from how it last leaned."""
    before = face.moved(1, -region.left, -region.top)
    now = detector.refine(region.picture.pixels, before)
    growth = float(now.landmarks.var(0).sum() / before.landmarks.var(0).sum()) ** 0.5
    x, y = (now.landmarks - growth * before.landmarks).mean(0).tolist()
    now = replace(now, box=before.moved(growth, x, y).box)
    is_there = now.confidence >= detector.sure and _counts(frame, now, region)
    return _cut(frame, now, region) if is_there else None


def _look_closely(detector: Detector, region: Region, box: Box) -> list[Detection]:
    (x, y), reach = centre(box), 1.3 * box[2]
    left, top = max(0, int(x - reach) - region.left), max(0, int(y - reach) - region.top)
    window = region.picture.pixels[top : top + int(2 * reach), left : left + int(2 * reach)]
    if min(window.shape[:2]) < box[2] / 2:
        return []
    return [face.moved(1, left, top) for face in detector.find(window, box[2] / 3)]


def _counts(frame: Frame, face: Detection, region: Region) -> bool:
    (x, y), (width, height) = centre(face.box), frame.size
    return counts(((region.left + x) / width, (region.top + y) / height), frame.zones, frame.masks)


def _examined(detector: Detector, frame: Frame, face: Detection, region: Region) -> Found:
    return _cut(frame, detector.refine(region.picture.pixels, face), region)


def _cut(frame: Frame, face: Detection, region: Region) -> Found:
    placed = face.moved(1, region.left, region.top)
    x, y, width, height = placed.box
    left, top, across, down = _box_of(region)
    is_whole = (
        (left == 0 or x > left + 1)
        and (top == 0 or y > top + 1)
        and (left + across >= frame.size[0] or x + width < left + across - 1)
        and (top + down >= frame.size[1] or y + height < top + down - 1)
    )
    cut = cut_face(region.picture.pixels, face)
    return Found(placed.box, placed.landmarks, Crop(frame.index, placed.box, cut.traits, Picture(cut.crop)), is_whole)
