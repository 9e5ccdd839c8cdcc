"""Messages and stored records as bytes: MessagePack, with pictures as JPEG."""

from functools import cached_property
from typing import Any

import cv2
import msgspec
import numpy as np

from eigenwatch.common.types import Floats, Pixels

JPEG_QUALITY = 92


class Picture:
    """Made from pixels or from JPEG, and converted only if the other is asked for."""

    def __init__(self, content: Pixels | bytes) -> None:
        self.vectors: dict[str, Floats] = {}
        """By encoder. They are never sent or stored."""
        if isinstance(content, bytes):
            self.jpeg = content
        else:
            self.pixels = content

    @cached_property
    def pixels(self) -> Pixels:
        pixels = cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR) if self.jpeg else None
        if pixels is None:
            raise ValueError("a picture is not valid JPEG")
        return pixels

    @cached_property
    def jpeg(self) -> bytes:
        return cv2.imencode(".jpg", self.pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _to_plain(value: Any) -> Any:
    if isinstance(value, Picture):
        return value.jpeg
    if isinstance(value, np.ndarray):
        return value.astype("<f4").tobytes()
    if isinstance(value, np.generic):
        return value.item()
    raise NotImplementedError(type(value))


def _from_plain(kind: type, value: Any) -> Any:
    if not isinstance(value, bytes):
        raise TypeError(f"expected bytes, got {type(value).__name__}")
    return Picture(value) if kind is Picture else np.frombuffer(value, "<f4")


def pack(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_to_plain)


def unpack(data: bytes, kind: Any) -> Any:
    """Raises `msgspec.DecodeError` unless the bytes are a whole, valid `kind`."""
    return msgspec.msgpack.decode(data, type=kind, dec_hook=_from_plain)


def json_schema(kind: Any) -> dict[str, Any]:
    return msgspec.json.schema(kind, schema_hook=lambda _: {"type": "string", "contentEncoding": "base64"})
