"""Finding faces in a frame's moving regions, at no finer a scale than they need."""

from collections.abc import Sequence
from dataclasses import dataclass

from eigenwatch.codec import Picture
from eigenwatch.looks import Box
from eigenwatch.messages import Crop, Frame, Region
from eigenwatch.vision.area import counts
from eigenwatch.vision.detection import Detection, Detector, centre, same_face, share_inside
from eigenwatch.vision.faces import MAX_FACES, cut_face

SMALLEST_FACE = 20
FACES_ACROSS_FRAME = 64
FACES_ACROSS_REGION = 9  # whatever moves with a face is at most this many faces wide, or is searched finely
DOUBT = 0.1  # below the confidence that the detector is sure at
FINE_EVERY = 3  # looks; in between, a region with known faces is searched at their scale


@dataclass(frozen=True)
class Found:
    box: Box
    """In the frame."""
    is_whole: bool
    """Not cut by the edge of its region."""
    is_doubtful: bool
    region: Region
    detection: Detection

    def crop(self, detector: Detector, frame: Frame) -> Crop:
        face = cut_face(detector, self.region.picture.pixels, self.detection)
        return Crop(frame.index, self.box, face.traits, Picture(face.crop))


def search(detector: Detector, frame: Frame, expected: Sequence[Box]) -> list[Found]:
    """Searches every region, then looks again, closely, wherever an expected face did not turn up."""
    coarsest = max(SMALLEST_FACE, max(frame.size) / FACES_ACROSS_FRAME)
    found: list[Found] = []
    for region in frame.regions:
        pixels = region.picture.pixels
        smallest = min(coarsest, max(SMALLEST_FACE, min(pixels.shape[:2]) / FACES_ACROSS_REGION))
        known = [box[2] for box in expected if share_inside(box, _box_of(region))]
        if known and frame.index % FINE_EVERY:
            smallest = max(smallest, min(known) / 2.5)
        if min(pixels.shape[:2]) >= 2 * smallest:
            found += [_placed(detector, face, region, frame) for face in detector.find(pixels, smallest)]
    for box in expected:
        if not any(same_face(box, face.box) for face in found) and (home := covering(frame, box)):
            again = [_placed(detector, face, home, frame) for face in _look_closely(detector, home, box)]
            found += [face for face in again if not any(same_face(face.box, other.box) for other in found)]
    width, height = frame.size
    return [
        face
        for face in sorted(found, key=lambda face: -face.detection.confidence)
        if counts((centre(face.box)[0] / width, centre(face.box)[1] / height), frame.zones, frame.masks)
    ][:MAX_FACES]


def covering(frame: Frame, box: Box) -> Region | None:
    """The region in which a face at `box` would be seen."""
    in_view = share_inside(box, (0, 0, *frame.size))
    return next((region for region in frame.regions if share_inside(box, _box_of(region)) >= 0.8 * in_view), None)


def _box_of(region: Region) -> Box:
    height, width = region.picture.pixels.shape[:2]
    return region.left, region.top, width, height


def _look_closely(detector: Detector, region: Region, box: Box) -> list[Detection]:
    (x, y), reach = centre(box), 1.3 * box[2]
    left, top = max(0, int(x - reach) - region.left), max(0, int(y - reach) - region.top)
    window = region.picture.pixels[top : top + int(2 * reach), left : left + int(2 * reach)]
    if min(window.shape[:2]) < box[2] / 2:
        return []
    return [face.moved(1, left, top) for face in detector.find(window, box[2] / 3)]


def _placed(detector: Detector, detection: Detection, region: Region, frame: Frame) -> Found:
    x, y, width, height = box = detection.moved(1, region.left, region.top).box
    left, top, across, down = _box_of(region)
    is_whole = (
        (left == 0 or x > left + 1)
        and (top == 0 or y > top + 1)
        and (left + across >= frame.size[0] or x + width < left + across - 1)
        and (top + down >= frame.size[1] or y + height < top + down - 1)
    )
    return Found(box, is_whole, detection.confidence < detector.sure - DOUBT, region, detection)
