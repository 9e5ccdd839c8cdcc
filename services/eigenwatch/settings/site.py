"""Every setting."""

from collections import Counter
from pathlib import Path
from typing import Literal

from pydantic import Field, field_validator, model_validator

from eigenwatch.settings.camera import Camera, check_camera_count
from eigenwatch.settings.cluster import Cluster
from eigenwatch.settings.dashboard import Dashboard
from eigenwatch.settings.learning import Keep, RetrainSchedule
from eigenwatch.settings.notify import Mqtt, Webhook
from eigenwatch.settings.section import Section


class Settings(Section):
    false_name_rate: float = Field(default=0.003, gt=0, le=0.2)
    """The share of strangers' visits that may be given a name."""
    shortest_visit: float = Field(default=1, ge=0.2, le=10)
    """Whoever is in view for this many seconds is seen. A still scene is looked at this often."""
    weights: Path | None = None
    """A folder with a YuNet file and one other `.onnx`, the encoder, to use instead of the downloaded ones."""
    encoder_input: Literal["raw", "signed"] = "raw"
    """`raw` gives the encoder 0 to 255, as SFace wants. `signed` gives it -1 to 1, as InsightFace's want."""
    providers: list[str] = Field(default=["CPUExecutionProvider"], min_length=1)
    """onnxruntime's execution providers, in order of preference."""
    cameras: list[Camera] = []
    """Cameras to put in the database. An entry is applied again only when it changes."""
    retrain: RetrainSchedule = RetrainSchedule()
    keep: Keep = Keep()
    dashboard: Dashboard = Dashboard()
    mqtt: Mqtt | None = None
    webhooks: list[Webhook] = []
    cluster: Cluster | None = None

    @field_validator("cameras")
    @classmethod
    def _distinct_names(cls, cameras: list[Camera]) -> list[Camera]:
        if twice := [name for name, count in Counter(camera.name for camera in cameras).items() if count > 1]:
            raise ValueError(f"two cameras are named {twice[0]!r}")
        return cameras

    @model_validator(mode="after")
    def _fits_one_process(self) -> "Settings":
        if self.cluster is None:
            check_camera_count(len(self.cameras))
        return self
