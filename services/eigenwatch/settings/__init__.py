"""A site's settings: `eigenwatch.toml`, overridden by `EIGENWATCH_*` variables."""

from eigenwatch.settings.camera import Camera
from eigenwatch.settings.load import SETTINGS_FILE, checked, load_settings
from eigenwatch.settings.site import Settings

__all__ = ["SETTINGS_FILE", "Camera", "Settings", "checked", "load_settings"]
