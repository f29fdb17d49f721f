"""Photos, and folders of them."""

import os
import warnings
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import PIL.Image

from aomtrack.limits import MAX_FRAME_PIXELS
from aomtrack.sources.base import Frame, Image, Source, SourceError, check_file, check_frame_size
from aomtrack.sources.names import IMAGE_SUFFIXES, files_under


def read_image(path: Path) -> Image:
    """Any photo as 8-bit BGR, turned upright by its EXIF tag."""
    check_file(path)
    _check_header(path)
    quieten_opencv()
    image = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise SourceError(f"{path} is damaged, or cut short")
    return cast(Image, image)


def quieten_opencv() -> None:
    """Its log would repeat our errors less clearly, and can show a URL's password."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


def _check_header(path: Path) -> None:
    """OpenCV cannot tell an image's size without decoding it."""
    try:
        with warnings.catch_warnings(action="ignore"), PIL.Image.open(path) as header:
            check_frame_size(str(path), *header.size)
            header.verify()
    except PIL.Image.DecompressionBombError as error:
        raise SourceError(f"{path} is over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise SourceError(f"{path} is not an image, or is damaged") from error


class ImageSource(Source):
    """One image, or those directly inside a folder. With a `frame_rate` they are the frames of a video.

    Images that cannot be read are passed over, and raised as one error after the last.
    """

    def __init__(self, path: Path, frame_rate: float | None = None) -> None:
        self.name = str(path)
        self.stills = frame_rate is None
        self.frame_rate = frame_rate or 1.0
        if path.is_dir():
            self.paths = tuple(files_under(path, IMAGE_SUFFIXES, deep=False))
        else:
            check_file(path)
            _check_header(path)
            self.paths = (path,)
        if not self.paths:
            raise SourceError(f"{path} holds no images")
        self.photos = self.paths
        self.frame_count = len(self.paths)
        self.seek(0)

    def seek(self, index: int) -> None:
        self._next = index
        self._faults: list[str] = []

    def read(self) -> Frame | None:
        while (index := self._next) < len(self.paths):
            self._next += 1
            try:
                image = read_image(self.paths[index])
            except SourceError as error:
                self._faults.append(str(error))
            else:
                return Frame(image, index, self.timestamp_of(index), path=self.paths[index])
        if self._faults:
            raise SourceError("; ".join(self._faults))
        return None
