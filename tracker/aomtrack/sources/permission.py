"""macOS's permission to use cameras. OpenCV can ask for it only on the main thread, and never waits."""

from concurrent.futures import Future
from functools import cache

from aomtrack.sources.base import State
from aomtrack.sources.capture import Unavailable

# Values of AVAuthorizationStatus.
NOT_DETERMINED = 0
AUTHORIZED = 3


def require_camera_permission() -> None:
    """Raise `Unavailable` unless cameras may be used, and show the prompt if the user was never asked."""
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    status = AVCaptureDevice.authorizationStatusForMediaType_(AVMediaTypeVideo)
    if status == AUTHORIZED:
        return
    # Where macOS can show no prompt, it refuses and may leave the status undetermined.
    if status != NOT_DETERMINED or (_request_access().done() and not _request_access().result()):
        raise Unavailable(State.DENIED)
    raise Unavailable(State.OPENING, "Waiting for permission to use the camera. Answer macOS's prompt.")


@cache
def _request_access() -> Future[bool]:
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    granted: Future[bool] = Future()
    AVCaptureDevice.requestAccessForMediaType_completionHandler_(AVMediaTypeVideo, granted.set_result)
    return granted
