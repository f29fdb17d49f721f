"""Photos, and folders of them, as a source."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from PIL.ImageFile import ImageFile

from aomtrack.sources.base import Frame, Image, Skipped, Source, SourceError, check_frame_size
from aomtrack.sources.media import find_media
from aomtrack.sources.photo import open_photo, page_numbers, read_image, reporting_damage, to_bgr


class _Page(NamedTuple):
    path: Path
    number: int | None = None
    """None if the file holds one photo."""
    fault: str = ""


class ImageSource(Source):
    """One file's photos, or those directly inside a folder. With a `frame_rate` they are a video's frames.

    `deep` adds those of its sub-folders.
    Photos that cannot be read are passed over, and raised as one error after the last.
    """

    def __init__(self, path: Path, frame_rate: float | None = None, *, deep: bool = False) -> None:
        self.name = str(path)
        self.stills = frame_rate is None
        self.frame_rate = frame_rate or 1.0
        faults: list[str] = []
        if os.path.isdir(path):  # noqa: PTH112 - it never raises
            photos, videos, skipped, faults = find_media(path, deep=deep)
            if not photos:
                raise SourceError(faults[0] if faults else f"{path} holds no images")
            self.paths = tuple(photos)
            self.skipped = (*(Skipped(video, "a video") for video in videos), *skipped)
        else:
            with open_photo(path) as photo:
                check_frame_size(self.name, *photo.size)
            self.paths = (path,)
        self._pages = [page for each in self.paths for page in _pages_of(each)]
        self.photos = tuple(page.path for page in self._pages)
        self.frame_count = len(self._pages)
        self._closing = ExitStack()
        self._paged: tuple[Path, ImageFile] | None = None
        self._next, self._last_read = 0, -1
        self._folder_faults = faults
        self._faults: dict[int, str] = {}

    def seek(self, index: int) -> None:
        """A seek backwards to an unreadable photo goes on back to one that can be read."""
        if index < self._last_read:
            readable = (each for each in range(index, -1, -1) if self._try_to_decode(each) is not None)
            index = next(readable, index)
        self._next = index

    def read(self) -> Frame | None:
        while (index := self._next) < len(self._pages):
            self._next += 1
            page = self._pages[index]
            if (image := self._try_to_decode(index)) is not None:
                self._last_read = index
                return Frame(image, index, self.timestamp_of(index), path=page.path, page=page.number)
        self.close()
        if faults := [*self._folder_faults, *(self._faults[index] for index in sorted(self._faults))]:
            raise SourceError("; ".join(faults))
        return None

    def close(self) -> None:
        self._closing.close()
        self._paged = None

    def _try_to_decode(self, index: int) -> Image | None:
        self._faults.pop(index, None)  # The file may have been mended.
        try:
            return self._decode(self._pages[index])
        except SourceError as error:
            self._faults[index] = str(error)
            return None

    def _decode(self, page: _Page) -> Image:
        if page.fault:
            raise SourceError(page.fault)
        if page.number is None:
            return read_image(page.path)
        if not self._paged or self._paged[0] != page.path:
            self.close()  # One file stays open, because a fresh one finds a page by reading all before it.
            self._paged = page.path, self._closing.enter_context(open_photo(page.path))
        with reporting_damage(page.path, f" on page {page.number + 1}"):
            self._paged[1].seek(page.number)
            return to_bgr(page.path, self._paged[1])


def _pages_of(path: Path) -> list[_Page]:
    numbers: list[int] = []
    try:
        with open_photo(path) as photo:
            numbers.extend(page_numbers(path, photo))
    except SourceError as error:
        return [*(_Page(path, number) for number in numbers), _Page(path, fault=str(error))]
    return [_Page(path)] if numbers in ([], [0]) else [_Page(path, number) for number in numbers]
