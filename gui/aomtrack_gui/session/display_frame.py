"""What the views paint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from aomtrack.config import TrackerConfig
from aomtrack.landmarks import Points, radius
from aomtrack.outputs.base import Result
from aomtrack_gui.session.images import Image

if TYPE_CHECKING:
    from aomtrack.face import Face

TRACK = "Track"
"""The name of the main view."""


@dataclass(frozen=True, eq=False)
class DisplayFrame:
    """A frame ready to paint, with everything that was fitted to that very frame."""

    result: Result
    picture: Image
    """The whole frame in BGR, though a very large one is reduced."""
    number: int
    """How many results the pipeline gave before this one."""
    comparisons: tuple[Result, ...]
    """What other trackers made of the same frame."""
    pinned: int | None
    """The id of the person whom the user made primary. They may be out of view."""
    extra: object = None
    """What the view's own work made of this frame. Just after a change of view, it is the last view's."""

    @property
    def face(self) -> "Face | None":
        """The primary face. None while that person is hidden, even if others are in view."""
        return self.result.primary


class ViewWork(NamedTuple):
    """What the view on show needs besides tracking. It is done on the pipeline's thread."""

    extra: "Callable[[DisplayFrame, Face], object] | None" = None
    """Called for each frame that has a primary face."""
    comparisons: tuple[TrackerConfig, ...] = ()
    """Other trackers, to run on the same frames."""


def nearest_face(faces: "Sequence[Face]", point: Points, max_radii: float) -> "Face | None":
    """The face whose middle is nearest to `point`, in units of its own radius, if within `max_radii`."""
    distances = [np.linalg.norm(face.points.mean(axis=0) - point) / radius(face.points) for face in faces]
    return faces[int(np.argmin(distances))] if faces and min(distances) < max_radii else None
