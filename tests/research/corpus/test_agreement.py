import numpy as np
import pytest

from eigenwatch.research.corpus.agreement import COPY, LabelledFaces, Strangers, agree

STRANGERS = Strangers(0, 128**-0.5)


def embeddings(person, count, seed=0):
    vectors = np.random.default_rng(person).normal(size=128) + 0.7 * np.random.default_rng([person, seed, 1]).normal(
        size=(count, 128)
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def agreement(*groups):
    """Each group is vectors, their photos and their prominence."""
    vectors, photos, sizes = zip(*groups, strict=True)
    prominence = np.repeat(sizes, list(map(len, photos)))
    faces = LabelledFaces(np.concatenate(vectors), np.concatenate(photos), prominence, np.ones(len(prominence), bool))
    return agree(faces, STRANGERS, 3)


@pytest.mark.parametrize("count", [3, 10, 700])
def test_the_person_in_most_photos_wins_over_a_larger_companion(count):
    companion = count * 2 // 3
    found = agreement((embeddings(1, count), range(count), 1), (embeddings(2, companion), range(companion), 3))
    assert not found.contested
    assert found.scores[:count].min() > 3 > found.scores[count:].max()


def test_copies_of_a_wrong_photo_do_not_outvote_the_person():
    found = agreement((embeddings(1, 2), range(2), 1), (np.repeat(embeddings(2, 1), 5, 0), range(2, 7), 1))
    assert found.scores[:2].min() > 3 > found.scores[2:].max()


def test_two_people_who_recur_equally_are_contested_unless_one_is_always_behind():
    assert agreement((embeddings(1, 3), range(3), 1), (embeddings(2, 3), range(3), 1.2)).contested
    assert agreement((embeddings(1, 3), range(3), 1), (embeddings(2, 3), range(3, 6), 3)).contested
    found = agreement((embeddings(1, 3), range(3), 1), (embeddings(2, 3), range(3), 3))
    assert not found.contested
    assert found.scores[3:].min() > 3 > found.scores[:3].max()


def test_strangers_agree_on_nobody():
    assert agreement(*((embeddings(person, 1), [person], 1) for person in range(4))) is None


def test_a_strangers_score_is_in_standard_deviations():
    crowd = np.concatenate([embeddings(person, 1) for person in range(10, 290)])
    scores = agreement((embeddings(1, 20), range(20), 1), (crowd, range(20, 300), 1)).scores[20:]
    assert scores.mean() == pytest.approx(0, abs=0.2)
    assert scores.std() == pytest.approx(1, abs=0.15)


def test_a_shot_between_two_near_twins_still_agrees():
    angles = np.arccos(COPY) * np.array([0, 1.2, 0.6])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)])
    assert agreement((vectors, range(3), 1)).scores.min() > 3
