"""What every source of frames has in common."""

import stat
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.limits import MAX_FRAME_PIXELS, MAX_FRAME_SIDE

Image = NDArray[np.uint8]

DEFAULT_FRAME_RATE = 30.0


class SourceError(AomtrackError):
    """A camera, stream or file that cannot be read."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One upright picture with square pixels. Nobody may write to its arrays."""

    pixels: Image
    """What the tracker reads: BGR, or a video's grey plane as a `Luma`, which costs no conversion."""
    index: int
    """From 0. A live source counts the frames that it dropped too."""
    timestamp: float
    """Seconds since the source's first frame."""
    arrival: float = field(default_factory=time.perf_counter)
    """The `time.perf_counter()` at which a camera delivered it, or at which a file's frame fell due."""
    dropped: int = 0
    """How many frames of a live source were replaced by a newer one before anybody read them, so far."""
    path: Path | None = None
    """The file, if this is a still image."""
    make_colour: Callable[[], Image] | None = None
    page: int | None = None
    """From 0, if the file holds several photos."""

    @cached_property
    def image(self) -> Image:
        """The picture in BGR, converted when first read."""
        return self.make_colour() if self.make_colour else self.pixels

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]


class Skipped(NamedTuple):
    """Something in a folder that is not read."""

    path: Path
    reason: str

    def __str__(self) -> str:
        return f"{self.path} ({self.reason})"


class State(StrEnum):
    OPENING = "opening"
    RUNNING = "running"
    ENDED = "ended"
    BROKEN = "broken"
    MISSING = "missing"
    BUSY = "busy"
    DENIED = "denied"
    UNPLUGGED = "unplugged"
    STALLED = "stalled"
    BLACK = "black"


class Status(NamedTuple):
    state: State
    message: str = ""
    """A plain sentence for the user; empty when there is nothing to say."""


class Source(ABC):
    """Timestamped frames. Iterate over it, and close it or use it in a `with` block."""

    name: str
    """For people to read: never holds a password."""
    live = False
    """Whether frames come at their own pace, with no end and no seeking."""
    stills = False
    """Whether each frame is a picture of its own, with nothing to follow from the one before."""
    frame_count: int | None = None
    frame_rate = DEFAULT_FRAME_RATE
    """A file's mean rate, or a live source's measured one."""
    sound_offset: float | None = None
    """For a file with sound: seconds from the file's start to its first frame."""
    paths: tuple[Path, ...] = ()
    """The files that it reads, which no output may overwrite."""
    photos: tuple[Path, ...] = ()
    """The file of each frame, if the frames are images."""
    skipped: tuple[Skipped, ...] = ()
    """What else is in a folder of photos, for the caller to tell the user."""

    @property
    def status(self) -> Status:
        return Status(State.RUNNING)

    @abstractmethod
    def read(self) -> Frame | None:
        """The next frame. None means the end of a file, or that a live source had nothing for a moment."""

    def seek(self, index: int) -> None:
        """Make frame `index` the next to be read."""
        raise SourceError(f"{self.name} is live, so it cannot be wound on or back")

    def timestamp_of(self, index: int) -> float:
        return index / self.frame_rate

    def check(self) -> None:  # noqa: B027 - a file's faults are raised by `read`
        """Raise the fault of a live source that has never worked, for callers that will not wait for it."""

    def close(self) -> None:  # noqa: B027 - some sources hold nothing
        """Let go of the file or device, within a second."""

    def __iter__(self) -> Iterator[Frame]:
        while (frame := self.read()) or (self.live and self.status.state != State.ENDED):
            if frame:
                yield frame
            else:
                self.check()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def check_frame_size(name: str, width: int, height: int) -> None:
    if max(width, height) > MAX_FRAME_SIDE or width * height > MAX_FRAME_PIXELS:
        raise SourceError(
            f"{name} is {width}×{height}: the largest frame is {MAX_FRAME_PIXELS // 10**6} megapixels,"
            f" and {MAX_FRAME_SIDE} pixels on a side"
        )


def check_file(path: Path) -> None:
    """Name the plain reasons why a file cannot be read, which decoders report obscurely."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # Opening a pipe would wait for ever.
            raise SourceError(f"{path} is not a regular file")
        with path.open("rb") as file:
            if not file.read(1):
                raise SourceError(f"{path} is empty")
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
