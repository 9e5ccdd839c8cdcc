import cv2
import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import numpy_helper, parser

from eigenwatch.vision.align import LANDMARKS, align, similarity, transformed
from eigenwatch.vision.motion import Motion, merged, pace
from eigenwatch.vision.photos import read_photo
from eigenwatch.vision.rewrite import rewrite
from eigenwatch.vision.stack import neural_stack, weight_files


@given(st.floats(-180, 180), st.floats(0.2, 8), st.floats(-500, 500))
def test_similarity_undoes_any_rotation_scale_and_shift(angle, scale, shift):
    moved = transformed(LANDMARKS, cv2.getRotationMatrix2D((shift, 0), angle, scale))
    assert np.allclose(transformed(moved, similarity(moved, LANDMARKS)), LANDMARKS)


@pytest.mark.parametrize("scale", [1, 3, 9])
def test_a_face_aligns_to_the_same_crop_at_any_size(orl, scale):
    crop = cv2.resize(read_photo(next(iter(orl.values()))[0]).pixels, (112, 112))
    matrix = cv2.getRotationMatrix2D((56, 56), 20, scale)
    matrix[:, 2] += 100 * scale
    large = cv2.warpAffine(crop, matrix, (320 * scale,) * 2, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    assert cv2.absdiff(align(large, transformed(LANDMARKS, matrix)), crop).mean() < 2


rectangles = st.builds(
    lambda x, y, w, h: (x, y, x + w, y + h),
    st.integers(0, 99),
    st.integers(0, 99),
    st.integers(1, 30),
    st.integers(1, 30),
)


@given(st.lists(rectangles, max_size=20))
def test_merged_rectangles_cover_all_and_overlap_none(given_rectangles):
    cover = np.zeros((130, 130), int)
    for left, top, right, bottom in merged(given_rectangles):
        cover[top:bottom, left:right] += 1
    assert cover.max() <= 1
    assert all(cover[top:bottom, left:right].all() for left, top, right, bottom in given_rectangles)


def noisy(seed):
    return np.random.default_rng(seed).normal(120, 6, (1080, 1920)).astype(np.uint8)


@pytest.fixture
def motion():
    motion = Motion(masks=[[(0.75, 0), (1, 0), (1, 1), (0.75, 1)]])
    motion.accept(motion.compare(noisy(0)))
    return motion


def test_sensor_noise_is_not_motion(motion):
    assert motion.compare(noisy(1)).rectangles == []


def test_a_cameras_clock_does_not_wake_it(motion):
    assert not motion.compare(cv2.putText(noisy(1), "10:00:00", (40, 60), 0, 1.2, 255, 2)).lively


def test_a_distant_person_wakes_it_unless_masked(motion):
    assert motion.compare(cv2.rectangle(noisy(1), (900, 300), (970, 500), 60, -1)).lively
    assert motion.compare(cv2.rectangle(noisy(1), (1600, 300), (1670, 500), 60, -1)).rectangles == []


def test_the_rewritten_encoder_gives_the_published_ones_vectors(each_weights, orl):
    crop = cv2.resize(read_photo(next(iter(orl.values()))[0]).pixels, (112, 112)) // np.uint8([1, 2, 3])
    plain = onnxruntime.InferenceSession(weight_files(each_weights)[1])
    expected = plain.run(None, {plain.get_inputs()[0].name: cv2.dnn.blobFromImage(crop, swapRB=True)})[0][0]
    assert np.allclose(neural_stack(each_weights).encoder.encode(crop), expected / np.linalg.norm(expected), atol=1e-4)


def test_the_rewritten_detector_gives_the_published_ones_outputs(weights):
    path, given = weight_files(weights)[0], np.random.default_rng(0).uniform(0, 255, (1, 3, 640, 640)).astype("f4")
    before, after = (
        onnxruntime.InferenceSession(net).run(None, {"input": given}) for net in (path, rewrite(path, True))
    )
    assert all(np.allclose(one, other, atol=1e-4) for one, other in zip(before, after, strict=True))


def test_rewriting_keeps_the_results_whatever_reads_an_activation(tmp_path):
    random = np.random.default_rng(0)
    shapes = {"first": (8, 3, 3, 3), "slope": (8, 1, 1), "second": (8, 8, 1, 1)}
    constants = [numpy_helper.from_array(random.normal(size=shape).astype("f4"), key) for key, shape in shapes.items()]
    model = parser.parse_model("""
        <ir_version: 7, opset_import: ["" : 11]>
        net (float[1, 3, 9, 9] x) => (float[1, 8, 7, 7] y) {
            a = Conv(x, first)
            b = PRelu(a, slope)
            c = Conv(b, second)
            d = Add(b, c)
            y = PRelu(d, slope)
        }""")
    model.graph.initializer.extend(constants)
    (path := tmp_path / "net.onnx").write_bytes(model.SerializeToString())
    given = {"x": random.normal(size=(1, 3, 9, 9)).astype("f4")}
    before, after = (onnxruntime.InferenceSession(net).run(None, given)[0] for net in (path, rewrite(path, False)))
    assert np.allclose(before, after, atol=1e-4)


@given(st.integers(-60, 60), st.integers(0, 10))
def test_pace_counts_going_sideways_and_not_growing(step, growth):
    swept = (100 + min(step, 0) - growth, 50, 140 + max(step, 0) + growth, 150 + 9 * growth)
    assert pace([(100, 50, 140, 150)], [swept]) == pytest.approx(abs(step) / 40)
