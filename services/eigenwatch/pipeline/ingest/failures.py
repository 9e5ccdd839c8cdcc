"""Why a camera or file cannot be read, in plain words. FFmpeg's own errors hold the address with its password."""

import errno

from eigenwatch.common.errors import InputError

SIGN_IN = {
    "HTTPUnauthorizedError": "wrong user name or password",
    "HTTPForbiddenError": "wrong user name or password, or no permission, or the account is locked",
}
NO_STREAM = "the camera has no stream at this path"
NOT_VIDEO = "it did not answer with video; check the port and the path"
CLOSED = "the camera closed the connection"
BY_KIND = {
    "HTTPNotFoundError": NO_STREAM,
    "HTTPBadRequestError": "the camera did not understand the request; check the path",
    "HTTPOtherClientError": "the camera refused the request; check the path, and that it allows another viewer",
    "HTTPTooManyRequestsError": "the camera is busy, or has too many viewers",
    "HTTPServerError": "the camera has a fault of its own, or too many viewers",
    "InvalidDataError": NOT_VIDEO,
    "EOFError": NOT_VIDEO,
    "gaierror": "no host of this name was found; check the address",
}
BY_NUMBER = {
    errno.ECONNREFUSED: "connection refused; check the address and port",
    errno.EHOSTUNREACH: "nothing answers at this address; check it, and the camera's power and cable",
    errno.ENETUNREACH: "this machine has no route to the camera's network",
    errno.ECONNRESET: CLOSED,
    errno.EPIPE: CLOSED,
    errno.EPROTONOSUPPORT: "the camera will send video over neither TCP nor UDP",
    errno.EIO: "the connection ended without video; check the port and the path",
    errno.EINVAL: "not a valid address",
}
TIMEOUTS = ("ExitError", "TimeoutError", "ContainerTimeoutError")


class SignInRefusedError(InputError):
    """Trying again soon could make the camera lock the account."""


def camera_failure(error: Exception) -> InputError:
    kind = type(error).__name__
    if kind in SIGN_IN:
        return SignInRefusedError(SIGN_IN[kind])
    if kind in TIMEOUTS:
        return InputError("it did not answer in time; check the address, and the camera's power and cable")
    known = BY_KIND.get(kind) or BY_NUMBER.get(getattr(error, "errno", 0))
    return InputError(known or "the connection failed; check the address, and the camera's network")


def file_failure(error: Exception) -> InputError:
    if (kind := type(error).__name__) in ("InvalidDataError", "EOFError"):
        return InputError("not a video, or damaged")
    return InputError(getattr(error, "strerror", None) or kind)


def silence(seconds: float) -> InputError:
    return InputError(f"no picture for {seconds:g} seconds")
