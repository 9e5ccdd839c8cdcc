"""Downloading the default weights from Hugging Face."""

import hashlib
import os
from pathlib import Path

from eigenwatch.common.errors import UnavailableError

TIMEOUT = 10  # seconds for the hub's first answer
DEFAULT_WEIGHTS = {
    ("opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"): (
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
    ),
    ("opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx"): (
        "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"
    ),
}
"""The SHA-256 of each repository's file."""


def is_offline() -> bool:
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "TRUE", "YES")


def download_default_weights(folder: Path) -> None:
    for (repository, name), checksum in DEFAULT_WEIGHTS.items():
        if problem := "HF_HUB_OFFLINE is set" if is_offline() else _download(repository, name, checksum, folder):
            raise UnavailableError(f"Cannot download {name} from Hugging Face: {problem}")


def _download(repository: str, name: str, checksum: str, folder: Path) -> str | None:
    """What went wrong, if anything."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    try:
        # Asked once first, since the download would try an absent hub for minutes.
        get_hf_file_metadata(hf_hub_url(repository, name, endpoint=endpoint), timeout=TIMEOUT, endpoint=endpoint)
        path = hf_hub_download(repository, name, local_dir=folder, endpoint=endpoint)
    except Exception as error:  # those of the hub, of HTTP and of a proxy share no narrower class
        if (response := getattr(error, "response", None)) is not None:
            return f"it answered {response.status_code} {response.reason_phrase}"
        return str(error).partition("\n")[0] or type(error).__name__
    with Path(path).open("rb") as file:
        return None if hashlib.file_digest(file, "sha256").hexdigest() == checksum else "it has the wrong checksum"
