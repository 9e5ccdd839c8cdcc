import contextlib
import os
import statistics
import time

import psutil
import pytest

from tests.support.footage import scene, walk, write_video
from tests.support.rtsp import RtspServer

MINUTES = float(os.environ.get("EIGENWATCH_TEST_SOAK_MINUTES", 20))


@pytest.mark.long
def test_memory_threads_and_files_stay_flat(enrolled, neural_cli, orl, tmp_path):
    """Eight cameras, of which one keeps dropping out, and a retrain every minute."""
    photos = [photo for photos in list(orl.values())[:12] for photo in photos[1:6]]
    neural_cli.variables["EIGENWATCH_RETRAIN__EVERY_MINUTES"] = "1"
    with contextlib.closing(RtspServer(tmp_path)) as server:
        for number in range(8):
            walks = [walk(photo, 1 + 6 * turn, 4 + 6 * turn) for turn, photo in enumerate(photos[number::8][:5])]
            video = write_video(tmp_path / f"{number}.mp4", scene(walks, 30))
            if number < 7:
                server.publish(str(number), video, loops=int(2 * MINUTES) + 10)
        run = neural_cli.start("run", "--json", *(f"{number}={server.url(number)}" for number in range(8)))
        process, readings, flaky = psutil.Process(run.process.pid), [], server.publish("7", video)
        for _ in range(int(12 * MINUTES)):
            time.sleep(5)
            readings.append((process.memory_info().rss / 1e6, process.num_threads(), process.num_fds()))
            if flaky.process.poll() is not None:
                flaky = server.publish("7", video)
        assert run.stop() == 0
    quarter = len(readings) // 4
    early, late = (
        [statistics.median(column) for column in zip(*part, strict=True)]
        for part in (readings[quarter : 2 * quarter], readings[-quarter:])
    )
    visits, retrains = len(list(enrolled.visits())), sum(model.kind == "retrain" for model in enrolled.models())
    print([round(megabytes) for megabytes, *_ in readings[::12]])
    print(f"MB, threads and files: {early}, then {late}; {visits} visits, {retrains} retrains published")
    assert visits > 60 * MINUTES and retrains > 0
    assert late[0] <= 1.05 * early[0] and late[1] <= early[1] + 1 and late[2] <= early[2] + 3
    assert "Traceback" not in run.stderr
