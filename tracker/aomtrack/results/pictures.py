"""The pictures of a recording's earlier frames, for tracking backwards."""

from collections.abc import Callable
from contextlib import suppress

from aomtrack.sources.base import Frame, Image, Source, SourceError

MAX_BYTES = 48 << 20
MAX_FRAMES = 60


class EarlierPictures:
    """The latest are kept, as most ways back are short. Older ones are decoded again, a stretch at a time."""

    def __init__(self, reopen: Callable[[], Source]) -> None:
        self._reopen = reopen
        self._source: Source | None = None
        self._latest: dict[int, Image] = {}
        self._stretch: dict[int, Image] = {}
        self._room = MAX_FRAMES

    def add(self, frame: Frame) -> None:
        self._room = max(min(MAX_BYTES // frame.pixels.nbytes, MAX_FRAMES), 2)
        self._latest[frame.index], self._stretch = frame.pixels, {}
        while len(self._latest) > self._room:
            del self._latest[next(iter(self._latest))]

    def get(self, index: int) -> Image | None:
        """None if that part of the file is damaged."""
        if index in self._latest:
            return self._latest[index]
        if index not in self._stretch:
            self._stretch = {}
            with suppress(SourceError):  # The pass forwards reports it.
                self._source = self._source or self._reopen()
                self._source.seek(max(index - self._room + 1, 0))
                for frame in self._source:
                    self._stretch[frame.index] = frame.pixels
                    if frame.index >= index:
                        break
        return self._stretch.get(index)

    def close(self) -> None:
        self._latest, self._stretch = {}, {}
        if self._source:
            self._source.close()
