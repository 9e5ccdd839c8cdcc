"""Which stack a site runs on, and where its weights are kept."""

import logging
import os
import shutil
from pathlib import Path

from eigenwatch.common.errors import EigenwatchError, UnavailableError
from eigenwatch.settings import Settings
from eigenwatch.site.hub import DEFAULT_WEIGHTS, download_default_weights
from eigenwatch.vision.stack import Stack, built_in_stack, neural_stack, weight_files

log = logging.getLogger(__name__)
BUILT_IN_NOTICE = (
    "This site runs on the built-in stack, which names only frontal faces that look much like their enrolled photo. "
    "Enrol people from the camera itself, or get the neural weights with `eigenwatch weights install`."
)
FALLBACK_NOTICE = (
    "This site could not download its weights, and runs on the built-in stack, which misses most names. "
    "While it runs it keeps trying, and changes over by itself. "
    "With no internet, use `eigenwatch weights install FOLDER`."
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
        stack = self._find(fingerprint) if fingerprint.startswith("neural:") else built_in_stack(fingerprint)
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
            if not source:
                download_default_weights(incoming)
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
