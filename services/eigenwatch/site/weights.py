"""Which stack a site runs on, and fetching the default weights."""

import hashlib
import logging
import os
import shutil
from pathlib import Path

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.settings import Settings
from eigenwatch.vision.stack import Stack, built_in_stack, neural_stack, weight_files

log = logging.getLogger(__name__)
TIMEOUT = 4  # seconds of silence
MAX_BYTES = 100_000_000
DEFAULT_WEIGHTS = {
    "opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx": (
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
    ),
    "opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx": (
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
    ),
}
BUILT_IN_NOTICE = (
    "This site runs on the built-in stack, which names only frontal faces that look much like their enrolled photo. "
    "Enrol people from the camera itself, or get the neural weights with `eigenwatch weights install`."
)


class Weights:
    """Each set of weights has its own folder in the site, so a change that is interrupted leaves the old one whole."""

    def __init__(self, site: Path, settings: Settings) -> None:
        self._root, self._settings = site / "weights", settings

    def for_new_site(self, *, may_fall_back: bool) -> Stack:
        if self._settings.weights:
            return self._load(self._settings.weights)
        try:
            return self.install(None)
        except UnavailableError as error:
            if not may_fall_back:
                raise EigenwatchError(
                    f"{error}. Set `weights` to a folder, or run `weights install --built-in`"
                ) from None
            log.warning("%s. Starting on the built-in stack.", error)
            return built_in_stack()

    def for_encoder(self, fingerprint: str) -> Stack:
        """The stack that an existing site was encoded with."""
        stack = self._find(fingerprint) if fingerprint.startswith("neural:") else built_in_stack()
        if stack.encoder.fingerprint != fingerprint:
            raise EigenwatchError(
                f"this site was encoded with {fingerprint}, but the weights here are {stack.encoder.fingerprint}; "
                "use the same weights, or move the site to these with `eigenwatch weights install`"
            )
        return stack

    def install(self, source: Path | None) -> Stack:
        """Copies a folder of weights into the site, or downloads the default ones."""
        incoming = self._root / f"incoming-{os.getpid()}"
        incoming.mkdir(parents=True, exist_ok=True)
        try:
            for file in weight_files(source) if source else ():
                shutil.copyfile(file, incoming / file.name)
            for address, checksum in () if source else DEFAULT_WEIGHTS.items():
                _download(address, checksum, incoming / address.rpartition("/")[2])
            stack = self._load(incoming)
            target = self._folder(stack.encoder.fingerprint)
            shutil.rmtree(target, ignore_errors=True)
            incoming.rename(target)
        finally:
            shutil.rmtree(incoming, ignore_errors=True)
        return stack

    def _find(self, fingerprint: str) -> Stack:
        if self._settings.weights:
            return self._load(self._settings.weights)
        if self._folder(fingerprint).is_dir():
            return self._load(self._folder(fingerprint))
        if any(checksum.startswith(self._folder(fingerprint).name) for checksum in DEFAULT_WEIGHTS.values()):
            return self.install(None)  # a host that has just joined a cluster
        raise EigenwatchError(
            "this site was encoded with weights from a folder; set `weights` or EIGENWATCH_WEIGHTS to it"
        )

    def _folder(self, fingerprint: str) -> Path:
        return self._root / fingerprint.partition(":")[2].partition("-")[0]

    def _load(self, folder: Path) -> Stack:
        return neural_stack(folder, self._settings.providers, signed_input=self._settings.encoder_input == "signed")


def _download(address: str, checksum: str, target: Path) -> None:
    import httpx

    hub, digest = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/"), hashlib.sha256()
    failure = f"Cannot download {target.name} from Hugging Face"
    if os.environ.get("HF_HUB_OFFLINE", "0").lower() in ("1", "on", "true", "yes"):
        raise UnavailableError(f"{failure}: HF_HUB_OFFLINE is set")
    try:
        with httpx.stream("GET", f"{hub}/{address}", follow_redirects=True, timeout=TIMEOUT) as response:
            if response.status_code != httpx.codes.OK:
                raise UnavailableError(f"{failure}: it answered {response.status_code} {response.reason_phrase}")
            log.info("downloading %s", target.name)
            with target.open("wb") as file:
                for chunk in response.iter_bytes():
                    digest.update(chunk)
                    if file.write(chunk) and file.tell() > MAX_BYTES:
                        break
    except httpx.HTTPError as error:
        raise UnavailableError(f"{failure}: {error or type(error).__name__}") from None
    if digest.hexdigest() != checksum:
        raise UnavailableError(f"{failure}: what arrived has the wrong checksum")
