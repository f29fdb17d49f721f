"""What the name of a source says about it."""

import re
from pathlib import Path

DEMO = "demo"

# A file's contents decide what it is. The suffixes are for file dialogs, and for files too damaged to tell.
IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pgm", ".png"),
    *(".ppm", ".tif", ".tiff", ".webp"),
)
VIDEO_SUFFIXES = (
    *(".264", ".265", ".3g2", ".3gp", ".apng", ".asf", ".avi", ".dv", ".flv", ".gif", ".h264", ".h265"),
    *(".hevc", ".m2t", ".m2ts", ".m2v", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov", ".mp4", ".mpeg"),
    *(".mpg", ".mts", ".mxf", ".ogv", ".tod", ".ts", ".vob", ".webm", ".wmv", ".y4m"),
)


def is_camera(spec: str) -> bool:
    return re.fullmatch(r"[0-9]{1,3}", spec) is not None


def is_url(spec: str) -> bool:
    return re.match(r"[a-z][a-z0-9+]+://", spec, re.IGNORECASE) is not None


def without_password(url: str) -> str:
    """The URL as it may be shown or stored. IP cameras take passwords before the host, or as a parameter."""
    url = re.sub(
        r"(?i)(?<=[?&;/_])(pass(?:word|wd|phrase)?|(?:login)?(?:pwd|pas)|token|key)=[^&;]*", r"\1=", url
    )
    return re.sub(r"(?<=://)([^:/]*):.*@", r"\1@", url, count=1)


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key that puts 2.png before 10.png."""
    pieces = re.split(r"([0-9]+)", path.as_posix().casefold())
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], str(path)
