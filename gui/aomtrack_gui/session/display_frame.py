"""What the views paint."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

from aomtrack.landmarks import Points, radius
from aomtrack.outputs.base import Result
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.session.images import Image, InsideImages
from aomtrack_gui.session.shadow import ShadowTrial

if TYPE_CHECKING:
    from aomtrack.face import Face


class View(Enum):
    """In the order of their keys, which a clicker follows too."""

    TRACK = "Track"
    INSIDE = "Inside"
    STEP = "Step"
    SHAPES = "Shapes"
    COMPARE = "Compare"
    LEARN = "Learn my face"
    SHADOW = "Shadow"
    AVATAR = "Avatar"


@dataclass(frozen=True, eq=False)
class DisplayFrame:
    """A frame ready to paint, with everything that was fitted to that very frame."""

    result: Result
    bgra: Image
    """The whole frame, though a very large one is reduced."""
    number: int
    """How many results the pipeline gave before this one."""
    inside: InsideImages | None
    comparisons: tuple[Result, ...]
    """What other trackers made of the same frame."""
    pinned: int | None
    """The id of the person whom the user made primary. They may be out of view."""
    curve: FitCurve | None = None
    """Of this fit of the primary face, or a very recent one."""
    trial: ShadowTrial | None = None

    @property
    def face(self) -> "Face | None":
        """The primary face. None while that person is hidden, even if others are in view."""
        return self.result.primary


def nearest_face(faces: "Sequence[Face]", point: Points, max_radii: float) -> "Face | None":
    """The face whose middle is nearest to `point`, in units of its own radius, if within `max_radii`."""
    distances = [np.linalg.norm(face.points.mean(axis=0) - point) / radius(face.points) for face in faces]
    return faces[int(np.argmin(distances))] if faces and min(distances) < max_radii else None
