"""Loading ONNX weights into onnxruntime, rewritten once for speed and then cached."""

import contextlib
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from eigenwatch.common.errors import EigenwatchError

REWRITE_VERSION = 4


@dataclass(frozen=True)
class Network:
    session: Any
    input: str
    checksum: str
    """SHA-256 of the file as it was published."""


def load_network(path: Path, providers: Sequence[str], *, any_size: bool = False) -> Network:
    """One thread a call: callers run several faces or cameras side by side instead."""
    import onnxruntime

    available = onnxruntime.get_available_providers()
    if missing := [name for name in providers if name not in available]:
        raise EigenwatchError(f"providers: onnxruntime has no {missing[0]} here, only {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = not any_size  # a plan is kept for every size ever seen
    options.log_severity_level = 3
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        session = onnxruntime.InferenceSession(_rewritten(path, checksum, any_size), options, providers=providers)
    except Exception as error:  # onnxruntime's and protobuf's errors share no narrower class
        raise EigenwatchError(f"{path}: cannot load these weights ({error})") from error
    return Network(session, session.get_inputs()[0].name, checksum)


def _rewritten(path: Path, checksum: str, any_size: bool) -> Path | bytes:
    """A file if there is one, since onnxruntime keeps a copy of any bytes that it is given."""
    cached = platformdirs.user_cache_path("eigenwatch") / f"{checksum}-{REWRITE_VERSION}-{int(any_size)}.onnx"
    if os.access(cached, os.R_OK):
        return cached
    from eigenwatch.vision.rewrite import rewrite  # importing onnx is slower than loading the network

    graph = rewrite(path, any_size)
    with contextlib.suppress(OSError):  # without a cache each start is only slower
        cached.parent.mkdir(parents=True, exist_ok=True)
        partial = cached.with_suffix(f".{os.getpid()}")
        with partial.open("wb") as file:
            file.write(graph)
            os.fsync(file.fileno())
        partial.replace(cached)
    return graph
