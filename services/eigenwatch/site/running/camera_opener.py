"""Opening a camera for the dashboard's Test button."""

import threading

from eigenwatch.actions.camera_trial import Glimpse
from eigenwatch.common.errors import EigenwatchError, InputError
from eigenwatch.pipeline.ingest.failures import SignInRefusedError
from eigenwatch.pipeline.ingest.known_turns import KnownTurns
from eigenwatch.pipeline.ingest.probe import probe
from eigenwatch.pipeline.ingest.sign_ins import SignIns
from eigenwatch.pipeline.ingest.tls import UntrustedCertificateError
from eigenwatch.settings import Camera
from eigenwatch.storage.database import Database

AT_ONCE = 4  # each holds one of the dashboard's threads for as long as a camera stays silent


class CameraOpener:
    def __init__(self, database: Database) -> None:
        self._database, self._sign_ins, self._room = database, SignIns(), threading.Semaphore(AT_ONCE)

    def __call__(self, camera: Camera, substream: bool) -> Glimpse:
        seen = KnownTurns(self._database).load(camera)
        if not self._room.acquire(blocking=False):
            raise EigenwatchError(f"{AT_ONCE} cameras are being tested already; try again in a moment")
        try:
            found = probe(camera, substream=substream, seen=seen, sign_ins=self._sign_ins)
        except UntrustedCertificateError as error:
            return Glimpse(cause=str(error).partition(";")[0], fingerprint=error.fingerprint)
        except SignInRefusedError as error:
            return Glimpse(cause=f"{error}; one that was refused twice is not sent again for some minutes")
        except InputError as error:
            return Glimpse(cause=str(error))
        finally:
            self._room.release()
        cause = "it sends video, but no whole picture came in time" if found.picture is None else None
        return Glimpse(found.picture, found.description, found.advice, cause)
