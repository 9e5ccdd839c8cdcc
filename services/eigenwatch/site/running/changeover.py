"""Moving a site that fell back to the built-in stack to the neural one, once its weights can be had."""

import logging
import threading
from concurrent.futures import Future
from dataclasses import replace

from eigenwatch.actions.reencoding import reencode
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.common.retrying import Retries
from eigenwatch.site.resources import Resources
from eigenwatch.vision.stack import Stack

log = logging.getLogger(__name__)
LONGEST_PAUSE = 120  # seconds; a failed try is one small request


def change_over(resources: Resources, stop: threading.Event) -> None:
    retries = Retries("the download of the weights", LONGEST_PAUSE)
    while not stop.wait(retries.pause):
        with retries.attempt(EigenwatchError):
            if resources.awaits_weights() and (stack := _install(resources, stop)) and resources.awaits_weights():
                reencode(replace(resources.context, actor="upkeep"), stack)
                log.info("the weights have arrived, and this site now runs on them")
            return


def _install(resources: Resources, stop: threading.Event) -> Stack | None:
    """On a thread that is left behind, since a download cannot be interrupted. None if asked to stop first."""
    installed: Future[Stack] = Future()

    def install() -> None:
        try:
            installed.set_result(resources.weights.install(resources.settings.weights))
        except OSError as error:
            installed.set_exception(EigenwatchError(f"the weights cannot be saved: {error.strerror}"))
        except Exception as error:
            installed.set_exception(error)

    threading.Thread(target=install, name="download", daemon=True).start()
    while not installed.done():
        if stop.wait(0.2):
            return None
    return installed.result()
