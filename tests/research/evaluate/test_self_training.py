import shutil

import cv2
import numpy as np
import pytest

from eigenwatch.common.errors import InputError
from eigenwatch.research.evaluate.faces import Reader
from eigenwatch.research.evaluate.self_training import TrialPlan, describer, read_sessions, run_protocol


def run(first, second, features="gradient", reader=None, **protocol):
    return run_protocol(
        *read_sessions(reader or Reader(), first, second, describer(features, None)), TrialPlan(**protocol)
    )


def test_the_command_prints_its_figures_and_draws_four(cli, sessions, tmp_path):
    (result,) = cli.json("evaluate", "self-training", sessions / "one", sessions / "two", "--report", tmp_path / "r")
    assert 50 < result["test_before"] <= result["test_after"] <= 100
    assert 50 < result["unlabelled_before"] <= result["unlabelled_after"] <= 100
    assert [cv2.imread(str(figure)).std() > 10 for figure in (tmp_path / "r").glob("*.png")] == [True] * 4


def test_every_unlabelled_face_joins_one_gallery_and_ranks_only_rise(sessions):
    curves = run(sessions / "one", sessions / "two", templates=2)
    assert sorted(face for gallery in curves.galleries for face in gallery) == list(range(32))
    assert (curves.added[0], curves.added[-1], len(curves.added)) == (0, 16, 11)
    assert (np.diff(curves.added) <= 8).all()
    assert (np.diff(curves.ranks) >= 0).all()
    assert (curves.ranks[:, -1] == 100).all()


def test_the_test_session_never_reaches_the_training(sessions, tmp_path):
    people = sorted((sessions / "two").iterdir())
    for person, other in zip(people, people[1:] + people[:1], strict=True):
        shutil.copytree(person, tmp_path / other.name)
    right, wrong = run(sessions / "one", sessions / "two"), run(sessions / "one", tmp_path)
    assert wrong.galleries == right.galleries
    assert wrong.test[-1] < 15 < 85 < right.test[-1]


@pytest.mark.parametrize("features", ["pixels", "gradient"])
def test_colour_faces_of_other_sizes_do_as_well(sessions, tmp_path, features):
    for number, file in enumerate(sorted(sessions.glob("*/*/*"))):
        (target := tmp_path / file.relative_to(sessions).with_suffix(".bmp")).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(
            str(target), cv2.resize(cv2.imread(str(file)), (120, 165) if number % 2 else (480, 660)) // (2, 1, 1)
        )
    plain, other = (run(folder / "one", folder / "two", features).test[-1] for folder in (sessions, tmp_path))
    assert other == pytest.approx(plain, abs=6)


def test_what_cannot_be_used_is_named(sessions, tmp_path):
    shutil.copytree(sessions / "two", tmp_path / "two")
    first, *_, last = sorted((tmp_path / "two").iterdir())
    (first / "bad.png").write_text("no")
    last.rename(last.with_name("stranger"))
    run(sessions / "one", tmp_path / "two", reader=(reader := Reader()))
    assert {path.name for path in reader.skipped} == {"bad.png", "stranger"}
    with pytest.raises(InputError, match="it allows 3"):
        run(sessions / "one", sessions / "two", templates=4)
    with pytest.raises(InputError, match="other faces"):
        run(sessions / "one", sessions / "one")


@pytest.mark.parametrize(
    ("faces", "features", "least"), [("yaleb", "pixels", 75), ("yaleb", "gradient", 82), ("orl", "gradient", 87)]
)
def test_self_training_reaches_its_targets(test_data, faces, features, least):
    curves = run(test_data / "data" / faces / "session1", test_data / "data" / faces / "session2", features)
    assert curves.test[0] + 5 < curves.test[-1] >= least
