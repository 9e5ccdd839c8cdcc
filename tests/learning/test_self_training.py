import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenwatch.learning.self_training import UNLABELLED, most_confident
from eigenwatch.research.evaluate.eigenfaces import paper_rounds


def clusters(people=6, each=5):
    random = np.random.default_rng(0)
    truth = np.tile(np.arange(people), each)
    return random.normal(size=(people, 50))[truth] + 0.3 * random.normal(size=(len(truth), 50)), truth


@given(st.lists(st.tuples(st.integers(UNLABELLED, 4), st.floats(-9, 9))), st.integers(0, 3))
def test_each_person_gets_their_most_confident_faces(faces, count):
    people, confidence = np.array([face[0] for face in faces], int), np.array([face[1] for face in faces])
    chosen = most_confident(people, confidence, count)
    assert UNLABELLED not in people[chosen]
    for person in range(5):
        best = sorted(confidence[people == person], reverse=True)[:count]
        assert list(confidence[chosen][people[chosen] == person]) == best


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
def test_the_papers_loop_adds_one_face_a_person_until_none_is_left(distance):
    faces, truth = clusters()
    rounds = list(paper_rounds(faces[:6], truth[:6], faces[6:], distance=distance))
    assert [sorted(step.labels[step.added]) for step in rounds] == [[]] + [list(range(6))] * 4
    assert list(rounds[-1].labels) == list(truth)
    assert (rounds[0].labels[6:] == UNLABELLED).all()


def test_no_rounds_is_supervised_training():
    faces, truth = clusters()
    [only] = paper_rounds(faces[:6], truth[:6], faces[6:], rounds=0)
    ranking = only.recognizer.rank(faces)
    assert list(ranking[:, 0]) == list(truth)
    assert (np.sort(ranking) == np.arange(6)).all()
