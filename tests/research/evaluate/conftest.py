import shutil

import pytest


@pytest.fixture(scope="session")
def sessions(tmp_path_factory, orl):
    """`one` and `two`, with four faces each of eight people."""
    folder = tmp_path_factory.mktemp("sessions")
    for person, photos in list(orl.items())[:8]:
        for number, photo in enumerate(photos[:8]):
            (target := folder / ("one", "two")[number // 4] / person).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo, target)
    return folder
