"""What every output has in common: it takes one frame's result at a time."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from aomtrack.errors import AomtrackError
from aomtrack.sources.base import Frame

if TYPE_CHECKING:
    from aomtrack.face import Face


class OutputError(AomtrackError):
    """A result that cannot be written or sent."""


@dataclass(frozen=True, eq=False)
class Result:
    """A frame, and the faces that were fitted to that very frame."""

    frame: Frame
    faces: Sequence["Face"]
    """The primary face comes first."""
    state: str = "searching"
    """The tracker's: searching, tracking or lost."""
    fit_time: float = 0.0
    """Seconds spent in the tracker."""
    still: bool = False
    """Whether the faces were found afresh, so that their ids mean nothing in another frame."""


class Output(ABC):
    urgent = False
    """Whether somebody is waiting for each result, so that it goes before those that are only stored."""

    @abstractmethod
    def write(self, result: Result) -> None: ...

    @abstractmethod
    def close(self, complete: bool = True) -> None:
        """Finish. A file gets its real name only if it is `complete`, and otherwise stays `.partial`."""
