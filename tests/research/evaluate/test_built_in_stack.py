import cv2
import numpy as np
import pytest

from eigenwatch.vision.detection import same_face
from eigenwatch.vision.faces import cut_face, find_faces
from eigenwatch.vision.photos import read_photo
from eigenwatch.vision.stack import built_in_stack
from tests.support.footage import video_frames

STACK = built_in_stack()


def vector(pixels):
    return STACK.encoder.encode(find_faces(STACK.detector, pixels)[0].crop)


def test_one_photo_names_most_of_a_persons_others_at_a_safe_threshold(orl):
    people = np.repeat(np.arange(20), 5)
    vectors = np.array([vector(read_photo(photo).pixels) for photos in list(orl.values())[:20] for photo in photos[:5]])
    scores, same = vectors @ vectors.T, people[:, None] == people
    threshold = np.quantile(scores[~same], 0.999)
    assert np.mean(scores[same & ~np.eye(100, dtype=bool)] > threshold) > 0.5


@pytest.mark.parametrize(("degrees", "zoom"), [(0, 1.3), (8, 1), (-8, 0.8)])
def test_the_crop_hardly_depends_on_how_the_face_is_framed(orl, degrees, zoom):
    likeness = []
    for photos in list(orl.values())[:10]:
        photo = cv2.copyMakeBorder(read_photo(photos[0]).pixels, 44, 44, 54, 54, cv2.BORDER_REPLICATE)
        moved = cv2.warpAffine(photo, cv2.getRotationMatrix2D((95, 103), degrees, zoom), (200, 200))
        likeness.append(vector(photo) @ vector(moved))
    assert np.median(likeness) > 0.96


def test_signers_are_steady_and_apart_and_a_printed_skull_is_no_face(test_data):
    embeddings = []
    for name in ("again", "night"):
        frames, vectors = video_frames(test_data / "data" / "video" / f"signer-{name}.mkv")[::5], []
        for frame in frames:
            for face in STACK.detector.find(frame, 36):
                if face.confidence >= STACK.detector.sure:
                    assert same_face(face.box, (240, 40, 160, 170))
                    vectors.append(STACK.encoder.encode(cut_face(frame, STACK.detector.refine(frame, face)).crop))
        assert len(vectors) >= 0.9 * len(frames)
        embeddings.append(np.array(vectors))
    for own in embeddings:
        assert (own[1:] * own[:-1]).sum(1).min() > STACK.encoder.same_track > (embeddings[0] @ embeddings[1].T).mean()
