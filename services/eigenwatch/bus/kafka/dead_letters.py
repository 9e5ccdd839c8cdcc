"""Messages that were set aside: the bytes as they came, with headers that say from where and why."""

from eigenwatch.bus.kafka.sender import Parcel
from eigenwatch.bus.kafka.topics import MOST_MESSAGE_BYTES

MOST_TEXT = 2000


def dead_letter(key: bytes, value: bytes, origin: str, reason: str) -> Parcel:
    headers = [("origin", origin.encode()), ("reason", reason[:MOST_TEXT].encode(errors="replace"))]
    return Parcel("dead-letters", key[:MOST_TEXT], value[:MOST_MESSAGE_BYTES], headers)
