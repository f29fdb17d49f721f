"""macOS's permission to use cameras. OpenCV can ask for it only on the main thread, and never waits."""

from functools import cache

from aomtrack.sources.base import State
from aomtrack.sources.live import Unavailable

# Values of AVAuthorizationStatus.
NOT_DETERMINED = 0
AUTHORIZED = 3


def require_camera_permission() -> None:
    """Raise `Unavailable` unless cameras may be used, and show the prompt if the user was never asked."""
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    status = AVCaptureDevice.authorizationStatusForMediaType_(AVMediaTypeVideo)
    if status == NOT_DETERMINED:
        _show_prompt()
        raise Unavailable(State.OPENING, "Waiting for permission to use the camera. Answer macOS's prompt.")
    if status != AUTHORIZED:
        raise Unavailable(State.DENIED)


@cache
def _show_prompt() -> None:
    from AVFoundation import AVCaptureDevice, AVMediaTypeVideo

    AVCaptureDevice.requestAccessForMediaType_completionHandler_(AVMediaTypeVideo, lambda granted: None)
