import threading

import pytest

from eigenwatch.common import retrying
from eigenwatch.common.errors import UnavailableError
from eigenwatch.common.retrying import Retries, pause_after


def test_pauses_double_up_to_the_longest():
    assert [pause_after(failures, 10) for failures in (0, 1, 2, 3, 6, 10**6)] == [0, 0.5, 1, 2, 10, 10]


def test_work_is_repeated_until_it_succeeds_and_each_cause_is_logged_once(monkeypatch, caplog):
    monkeypatch.setattr(retrying, "FIRST_PAUSE", 0.001)
    causes, retries, give_up = ["full", "down", "down"], Retries("record"), threading.Event()

    def work():
        if causes:
            raise UnavailableError(causes.pop())
        return "done"

    assert retries.until_done(work, give_up) == "done"
    assert [line for line in caplog.messages if "waiting" in line] == [
        "record is waiting: down",
        "record is waiting: full",
    ]
    assert (retries.problem, retries.pause) == (None, 0)
    give_up.set()
    causes.append("down")
    with pytest.raises(UnavailableError):
        retries.until_done(work, give_up)
