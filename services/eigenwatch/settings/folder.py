"""Where a site is."""

import os
from pathlib import Path

import platformdirs


def site_folder(given: str | os.PathLike[str] | None) -> Path:
    chosen = given or os.environ.get("EIGENWATCH_SITE") or platformdirs.user_data_path("eigenwatch") / "site"
    return Path(chosen).expanduser().absolute()
