"""Opening a file or a folder as the right kind of source."""

import os
from contextlib import suppress
from pathlib import Path

from aomtrack.sources.animation import AnimationSource
from aomtrack.sources.base import Source, SourceError
from aomtrack.sources.images import ImageSource
from aomtrack.sources.media import RAW_SUFFIXES, Kind, evident_kind
from aomtrack.sources.photo import is_animated, open_photo


def open_file(path: Path, frame_rate: float | None, threads: int) -> Source:
    """A folder of photos, a photo, an animation or a video."""
    if path.suffix.lower() in RAW_SUFFIXES and not os.path.isdir(path):  # noqa: PTH112 - it never raises
        raise SourceError(f"{path} is a camera's raw file: export it as a JPEG or a TIFF")
    if os.path.isdir(path) or evident_kind(path) is Kind.PHOTO:  # noqa: PTH112
        return ImageSource(path, frame_rate)
    if _is_animation(path):
        return AnimationSource(path)
    from aomtrack.sources.video import VideoSource  # It imports PyAV.

    return VideoSource(path, threads)


def _is_animation(path: Path) -> bool:
    """FFmpeg plays GIF and FLI well, but does not decode every other animation, or turn it upright."""
    with suppress(SourceError), open_photo(path) as photo:
        return is_animated(photo) and photo.format not in ("GIF", "FLI")
    return False
