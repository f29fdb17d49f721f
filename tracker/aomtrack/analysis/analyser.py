"""Per-face analysis that depends on a track's earlier frames, such as blink detection."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from aomtrack.analysis.blinks import Blink, ClosureTimer
from aomtrack.face import Face
from aomtrack.limits import MAX_FACES

MAX_TRACKS = 4 * MAX_FACES
MAX_GAP = 5.0
"""Seconds. A track that was absent for longer starts with new state."""


class FaceAnalysis(NamedTuple):
    """The analysis of one face in one frame. The defaults are those of a face with no earlier frames."""

    eyes_closed: tuple[bool, bool] = (False, False)
    """The image's left and right."""
    blinks: tuple[Blink, ...] = ()
    """Those that ended on this frame."""


@dataclass
class _TrackState:
    last_seen: float
    closures: ClosureTimer = field(default_factory=ClosureTimer)


class FaceAnalyser:
    """Keeps state for the MAX_TRACKS face ids that were seen most recently."""

    def __init__(self) -> None:
        self._tracks: OrderedDict[int, _TrackState] = OrderedDict()

    def update(self, faces: Iterable[Face], timestamp: float) -> dict[int, FaceAnalysis]:
        """The analysis of each face of one frame, by face id."""
        return {face.id: self._analyse(face, timestamp) for face in faces}

    def reset(self) -> None:
        """Call it when the tracker is reset, since an id may then belong to someone else."""
        self._tracks.clear()

    def _analyse(self, face: Face, timestamp: float) -> FaceAnalysis:
        state = self._tracks.pop(face.id, None)
        if state is None or not 0 <= timestamp - state.last_seen <= MAX_GAP:
            state = _TrackState(timestamp)
        state.last_seen = timestamp
        self._tracks[face.id] = state
        if len(self._tracks) > MAX_TRACKS:
            self._tracks.popitem(last=False)
        return FaceAnalysis(face.eyes_closed, state.closures.update(face.eyes_closed, timestamp))
