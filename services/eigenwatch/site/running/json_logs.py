"""Logs as one JSON object a line, for a collector to read."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    def __init__(self, services: Sequence[str]) -> None:
        super().__init__()
        self._service = "+".join(services)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "pid": record.process,
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(line | ({"exception": self.formatException(record.exc_info)} if record.exc_info else {}))


def log_as_json(services: Sequence[str]) -> None:
    (handler := logging.StreamHandler()).setFormatter(_Formatter(services))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("eigenwatch").setLevel(logging.INFO)
