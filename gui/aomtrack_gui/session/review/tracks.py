"""Every face of a whole file, as it was tracked. One thread writes, while others read what is there."""

from array import array
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from aomtrack.calibration import Calibration
from aomtrack.face import Face
from aomtrack.landmarks import as_complex
from aomtrack.outputs.base import Output, Result
from aomtrack_gui.session.review.packing import Packer
from aomtrack_gui.session.review.previews import Previews

MAX_PACKED_BYTES = 250 * 10**6
"""Past this, only rows are kept, and the points on the screen are those of the playing tracker."""
SAME_FACE = 0.7
"""In face radii: the furthest apart that the middles of two fits of one face can be."""

ROW = np.dtype(
    [
        ("frame", "i4"),
        ("id", "i4"),
        ("middle", "c8"),
        ("radius", "f4"),
        ("confidence", "f4"),
        ("rotation", "f2", (3, 3)),
        ("openings", "f2", 3),
        ("eyes_closed", "?", 2),
        ("primary", "?"),
    ],
    align=True,
)
"""One face in one frame: what the lanes, the plots and the corrections need."""

_NO_SHAPES = np.empty((0, 0), complex)


def middles_of(faces: Sequence[Face]) -> NDArray[np.complex128]:
    return np.array([as_complex(face.points).mean() for face in faces], complex)


def pair_up(middles: NDArray, radii: NDArray, others: NDArray) -> dict[int, int]:
    """For each face that has one, which of `others` is the same face. The closest pairs go first."""
    distances = abs(middles[:, None] - others) / radii[:, None]
    pairs: dict[int, int] = {}
    for face, other in sorted(np.argwhere(distances < SAME_FACE).tolist(), key=lambda pair: distances[*pair]):
        if face not in pairs and other not in pairs.values():
            pairs[face] = other
    return pairs


class Tracks(Output):
    def __init__(self, previews: Previews | None = None) -> None:
        self.previews = previews
        self.finished = False
        """Whether there will be no more frames. A damaged file is finished where it breaks."""
        self.calibration: Calibration | None = None
        """The one that they were tracked with. It belongs on whichever face is made primary."""
        self.packed_bytes = 0
        self._rows = np.empty(1024, ROW)
        self._starts = array("q", [0])  # Each frame's first row, and then the number of rows.
        self._packer = Packer()
        self._packed: list[bytes] = []

    @property
    def frame_count(self) -> int:
        return len(self._starts) - 1

    @property
    def is_full(self) -> bool:
        return self.packed_bytes > MAX_PACKED_BYTES

    def rows(self, frame_count: int) -> NDArray[np.void]:
        """Those of the first frames, in order."""
        return self._rows[: self._starts[frame_count]]

    def span(self, index: int) -> slice:
        return slice(self._starts[index], self._starts[index + 1])

    def write(self, result: Result) -> None:
        end = self._starts[-1]
        if end + len(result.faces) > len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty(end // 2 + len(result.faces), ROW)])
        for number, face in enumerate(result.faces, end):
            self.calibration = face.calibration or self.calibration
            shape, expression = as_complex(face.points), face.expression
            self._rows[number] = (
                *(
                    result.frame.index,
                    face.id,
                    shape.mean(),
                    shape.std(),
                    face.confidence,
                    face.pose.rotation,
                ),
                (expression.left_eye, expression.right_eye, expression.mouth_opening),
                *(face.eyes_closed, face.primary),
            )
        if self.previews:
            self.previews.add(result.frame)
        if not self.is_full:
            # The steps of a fit are most of a face's size. A copy also leaves its cached values behind.
            faces = [
                replace(face, convergence=face.convergence._replace(shapes=_NO_SHAPES, stages=0))
                for face in result.faces
            ]
            self._packed.append(self._packer.pack((faces, result.state, result.analysis, result.left_out)))
            self.packed_bytes += len(self._packed[-1])
        self._starts.append(end + len(result.faces))

    def close(self, complete: bool = True) -> None:
        """It holds no file."""

    def recall(self, played: Result) -> Result:
        """The stored faces of a frame that was just fitted again, with the steps of those fits."""
        index = played.frame.index
        if index >= min(len(self._packed), self.frame_count):
            return played
        faces, state, analysis, left_out = self._packer.unpack(self._packed[index])
        rows = self._rows[self.span(index)]
        pairs = pair_up(rows["middle"], rows["radius"], middles_of(played.faces))
        for number, face in enumerate(faces):
            no_steps = face.convergence._replace(shapes=as_complex(face.points)[None])
            steps = played.faces[pairs[number]].convergence if number in pairs else no_steps
            faces[number] = replace(face, convergence=steps)
        return replace(played, faces=faces, state=state, analysis=analysis, left_out=left_out)
