"""A retrain in a process of its own, whose memory is returned and whose crash harms nothing."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.site.resources import Resources


def spawn_retrain(resources: Resources, scheduled: bool) -> "subprocess.Popen[bytes]":
    # Settings go through the pipe, since they hold passwords and may not all be in the file.
    command = [sys.executable, "-P", "-m", __name__]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
    assert child.stdin is not None
    with contextlib.suppress(BrokenPipeError):  # its exit status will say so
        child.stdin.write(pickle.dumps((resources.folder, resources.settings, scheduled)))
    return child


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def main() -> None:
    from eigenwatch.actions.retraining import run_retrain

    folder, settings, scheduled = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(5)  # naming comes first
    resources = Resources(folder, settings)
    try:
        run_retrain(resources.context, scheduled=scheduled)
    except EigenwatchError as error:
        sys.exit(f"retrain: {error}")
    finally:
        resources.adapters.close()


if __name__ == "__main__":
    main()
