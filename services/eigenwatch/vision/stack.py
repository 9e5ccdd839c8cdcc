"""A detector and an encoder that work together."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2

from eigenwatch.common.errors import EigenwatchError
from eigenwatch.vision.cascade import ViolaJones
from eigenwatch.vision.detection import Detector
from eigenwatch.vision.features import Encoder, Neural
from eigenwatch.vision.gradient import Gradient
from eigenwatch.vision.networks import load_network
from eigenwatch.vision.yunet import YuNet

cv2.setNumThreads(1)  # the work is spread by camera and by photo, and OpenCV's idle threads spin


@dataclass(frozen=True)
class Stack:
    detector: Detector
    encoder: Encoder

    @property
    def is_built_in(self) -> bool:
        return isinstance(self.encoder, Gradient)


def built_in_stack(fingerprint: str | None = None) -> Stack:
    """The newest, unless a site was encoded with the one before: a face cut another way no longer matches."""
    if fingerprint == "gradient:2":
        return Stack(ViolaJones(is_steady=False), Gradient(fingerprint))
    return Stack(ViolaJones(), Gradient())


def neural_stack(
    folder: Path, providers: Sequence[str] = ("CPUExecutionProvider",), *, signed_input: bool = False
) -> Stack:
    detector, encoder = weight_files(folder)
    return Stack(
        YuNet(load_network(detector, providers, any_size=True)),
        Neural(load_network(encoder, providers), signed_input=signed_input),
    )


def weight_files(folder: Path) -> tuple[Path, Path]:
    """The detector and the encoder in a folder of weights."""
    if not folder.is_dir():
        raise EigenwatchError(f"{folder}: no such folder of weights")
    files = sorted(folder.glob("[!.]*.onnx"), key=lambda file: "yunet" not in file.name.lower())
    if ["yunet" in file.name.lower() for file in files] != [True, False]:
        held = ", ".join(file.name for file in files) or "none"
        raise EigenwatchError(f"{folder}: weights are one YuNet .onnx file and one other, the encoder; found {held}")
    return files[0], files[1]
