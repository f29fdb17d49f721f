"""What the views paint."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from aomtrack.outputs.base import Result
from aomtrack_gui.session.fields import Image, Inside

if TYPE_CHECKING:
    from aomtrack.face import Face


class View(Enum):
    """In the order of their keys, and of a clicker's steps."""

    TRACK = "Track"
    INSIDE = "Inside"
    STEP = "Step"
    SHAPES = "Shapes"
    COMPARE = "Compare"
    LEARN = "Learn my face"


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame ready to paint, with everything that was fitted to that very frame."""

    result: Result
    bgra: Image
    """The whole frame, though a very large one is reduced."""
    number: int
    """How many results the pipeline gave before this one."""
    inside: Inside | None
    rivals: tuple[Result, ...]
    """What other trackers made of the same frame."""

    @property
    def face(self) -> "Face | None":
        """The primary face."""
        return self.result.faces[0] if self.result.faces else None
