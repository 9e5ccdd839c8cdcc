"""Testing a camera before it is saved."""

from fastapi import APIRouter

from eigenwatch.actions.camera_trial import WIDE_ENOUGH, FaceSize, try_camera
from eigenwatch.common.codec import Picture
from eigenwatch.common.errors import EigenwatchError
from eigenwatch.dashboard.callers import Acting, SiteBackend
from eigenwatch.dashboard.routes.cameras import CameraFields, name_of
from eigenwatch.dashboard.shapes import Id, Shown, jpeg_url
from eigenwatch.vision.detection import resized

router = APIRouter(prefix="/api/cameras", tags=["cameras"])
PICTURE_SIDE = 960


class CameraTest(CameraFields):
    camera: Id | None = None
    """The id of a stored camera, to which the other fields are changes."""


class TrialView(Shown):
    picture: str | None
    """A data URL."""
    cause: str | None
    """Why there is no picture."""
    fingerprint: str | None
    """Of the camera's certificate, if that is not trusted. Send it as `certificate` to trust it."""
    description: str
    advice: list[str]
    face_width: int | None
    """Of the widest face in view, in pixels."""
    face_size: FaceSize | None
    wide_enough: int = WIDE_ENOUGH
    substream_cause: str | None
    offered_substream: str | None
    """It answered, on the same host. It can be saved as it is shown."""


@router.post("/test")
def test_camera(given: CameraTest, backend: SiteBackend, context: Acting) -> TrialView:
    """Opens the address once, and stores nothing."""
    if backend.open_camera is None:
        raise EigenwatchError("this dashboard opens no cameras")
    name = given.camera and name_of(backend, given.camera)
    trial = try_camera(context, name, given.model_dump(exclude_unset=True, exclude={"camera"}), backend.open_camera)
    picture = None
    if (pixels := trial.main.picture) is not None:
        picture = jpeg_url(Picture(resized(pixels, min(1, PICTURE_SIDE / max(pixels.shape)))).jpeg)
    return TrialView.model_validate(vars(trial) | vars(trial.main) | {"picture": picture, "face_size": trial.face_size})
