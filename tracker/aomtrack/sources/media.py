"""Telling photos, videos and other files apart by their contents."""

import os
import re
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from aomtrack.sources.base import Skipped, SourceError, check_file
from aomtrack.sources.folders import walk
from aomtrack.sources.names import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from aomtrack.sources.photo import is_animated, open_photo

RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".srw")
"""A camera's raw file passes for a TIFF or an MP4, of which only a preview can be decoded."""
_ALSO_SOURCE_CODE = (".mod", ".mts", ".ts")
_SNIFF_BYTES = 4096
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


class Kind(Enum):
    PHOTO = "photo"
    VIDEO = "video"
    """Animations too."""
    OTHER = "other"


class Media(NamedTuple):
    photos: list[Path]
    videos: list[Path]
    skipped: list[Skipped]
    faults: list[str]
    """A line for each folder that could not be read."""


def find_media(folder: Path, *, deep: bool = True) -> Media:
    """Everything that `walk` finds, sorted by `kind_of`."""
    files, skipped, faults = walk(folder, deep=deep)
    media = Media([], [], skipped, faults)
    for path in files:
        kind = kind_of(path)
        if kind is Kind.OTHER:
            skipped.append(Skipped(path, _why_skipped(path)))
        else:
            (media.photos if kind is Kind.PHOTO else media.videos).append(path)
    return media


def kind_of(path: Path) -> Kind:
    """What Pillow or FFmpeg finds in a file. It never raises.

    A file that neither can read is what its suffix claims, so that opening it reports the damage.
    """
    if path.suffix.lower() in RAW_SUFFIXES:
        return Kind.OTHER
    return evident_kind(path) or _kind_by_ffmpeg(path)


def _claimed_kind(path: Path) -> Kind:
    suffix = path.suffix.lower()
    return Kind.PHOTO if suffix in IMAGE_SUFFIXES else Kind.VIDEO if suffix in VIDEO_SUFFIXES else Kind.OTHER


def evident_kind(path: Path) -> Kind | None:
    """None if it is no photo, and only FFmpeg can say whether it is a video."""
    claimed = _claimed_kind(path)
    with suppress(SourceError), open_photo(path) as photo:
        # Pillow takes raw Motion JPEG for its first frame.
        motion_jpeg = photo.format == "JPEG" and claimed is not Kind.PHOTO and _has_motion(path)
        return Kind.VIDEO if motion_jpeg or is_animated(photo) else Kind.PHOTO
    try:
        check_file(path)
        if _is_text(path):  # FFmpeg would play it as a scrolling picture, or follow it as a playlist.
            return Kind.OTHER if path.suffix.lower() in _ALSO_SOURCE_CODE else claimed
    except (SourceError, OSError):
        return claimed
    if claimed is Kind.PHOTO:
        return Kind.VIDEO if _has_motion(path) else Kind.PHOTO
    return None


def _kind_by_ffmpeg(path: Path) -> Kind:
    from aomtrack.sources.container import holds_video

    return {True: Kind.VIDEO, False: Kind.OTHER, None: _claimed_kind(path)}[holds_video(path)]


def _has_motion(path: Path) -> bool:
    from aomtrack.sources.container import has_several_frames

    return has_several_frames(path)


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(_SNIFF_BYTES)
    return not _CONTROL_BYTE.search(head) and not head.startswith(b"YUV4MPEG")  # Its samples can be letters.


def _why_skipped(path: Path) -> str:
    if path.suffix.lower() in RAW_SUFFIXES:
        return "a camera's raw file"
    return "not a photo or a video" if os.access(path, os.R_OK) else "it cannot be opened"
