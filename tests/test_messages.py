import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenwatch.common.codec import Picture, pack, unpack
from eigenwatch.common.types import Embedding, Traits
from eigenwatch.messages import TOPICS, Crop, Faces, Frame, Judgement, ModelPublished, Region, StreamEnd, Visit

numbers = st.floats(allow_nan=False)
counts = st.integers(0, 2**40)
pictures = st.integers(0, 255).map(lambda grey: Picture(np.full((16, 24, 3), grey, np.uint8)))
traits = st.builds(Traits, numbers, numbers, numbers, numbers, st.booleans(), numbers)
crops = st.builds(Crop, counts, st.tuples(numbers, numbers, numbers, numbers), traits, pictures)
track = {"revision": counts, "start": numbers, "end": numbers, "beside": st.lists(st.text())}
embeddings = st.builds(Embedding, st.lists(st.floats(width=32), max_size=4).map(np.float32), traits)
judgements = st.builds(Judgement, model=counts, person=st.none() | st.text())
visits = st.builds(Visit, **track, crop=crops, judgement=judgements, embeddings=st.lists(embeddings, max_size=3))
messages = st.one_of(
    st.builds(
        Frame,
        index=counts,
        time=numbers,
        size=st.tuples(counts, counts),
        regions=st.lists(st.builds(Region, counts, counts, pictures), max_size=3),
    ),
    st.builds(StreamEnd),
    st.builds(Faces, **track, crops=st.lists(crops, min_size=1, max_size=3)),
    visits,
    st.builds(ModelPublished, version=counts),
)


@given(messages)
def test_a_message_survives_the_wire(message):
    copy = unpack(pack(message), TOPICS[message.topic])
    assert (type(copy), copy.key, pack(copy)) == (type(message), message.key, pack(message))


@given(messages, st.data())
def test_a_truncated_message_is_refused(message, data):
    packed = pack(message)
    with pytest.raises(msgspec.DecodeError):
        unpack(packed[: data.draw(st.integers(0, len(packed) - 1))], TOPICS[message.topic])


@given(visits)
def test_a_visit_from_before_embeddings_travelled_is_still_read(visit):
    old = {key: value for key, value in unpack(pack(visit), dict).items() if key not in ("embeddings", "encoder")}
    assert pack(unpack(pack(old), Visit)) == pack(msgspec.structs.replace(visit, embeddings=[]))


def test_a_message_of_another_version_is_refused():
    with pytest.raises(msgspec.DecodeError, match=r"model-published\.2"):
        unpack(pack({"type": "model-published.2", "version": 1}), ModelPublished)


def test_a_picture_arrives_as_it_looked():
    pixels = np.dstack([np.tile(np.arange(0, 256, 4, np.uint8), (64, 1))] * 3)
    assert np.abs(unpack(pack(Picture(pixels)), Picture).pixels.astype(int) - pixels).max() <= 3


def test_a_vector_arrives_exactly():
    embedding = Embedding(
        np.random.default_rng(0).random(128, np.float32), Traits(60, 0.4, 100, 0.1, False, 0.9), "door"
    )
    assert np.array_equal(unpack(pack(embedding), Embedding).vector, embedding.vector)
