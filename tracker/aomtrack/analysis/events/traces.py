"""The few signals of one person from which their events are found."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.pose import rotation_of

Array = NDArray[np.float64]
Columns = Mapping[str, NDArray[Any]]

_GAPS, _SHUT = ("left_eye", "right_eye"), ("left_eye_closed", "right_eye_closed")
_BLINKS, _SMILES = ("eyeBlinkRight", "eyeBlinkLeft"), ("mouthSmileRight", "mouthSmileLeft")
_POSITION, _ANGLES = ("pose_Tx", "pose_Ty", "pose_Tz"), ("pose_Rx", "pose_Ry", "pose_Rz")
_RULERS = {(36, 45): 90.0, (27, 8): 110.0}
"""The mm between two points of an average face: across the eyes, and from between them to the chin."""
HEADERS = (
    *("frame", "face_id", "timestamp", "success", "mouth_opening"),
    *(*_GAPS, *_SHUT, *_BLINKS, *_SMILES, *_POSITION, *_ANGLES),
    *(f"{axis}_{point}" for ruler in _RULERS for point in ruler for axis in "xy"),
)
"""The columns that are read. All but the first four may be absent."""

LONGEST_DROPOUT = 0.1
"""Seconds without a reading that do not interrupt a movement."""
_LONGEST_FRAME = 3  # In usual frames. After a longer wait for the next, frames or rows are missing.


class Traces(NamedTuple):
    """A value for each of the n frames that the person is in, with NaN where that part cannot be seen."""

    frames: NDArray[np.intp]
    """From 0."""
    times: Array
    durations: Array
    """How long each frame is shown."""
    step: float
    """The recording's usual seconds from frame to frame."""
    scale: Array
    """Pixels for each mm."""
    covered: NDArray[np.bool_]
    """Whether the mouth or both eyes cannot be seen."""
    lid_gaps: Array
    """(n, 2) mm, the image's left first."""
    lid_weights: Array
    """(n, 2) `eyeBlink`."""
    eyes_closed: NDArray[np.bool_]
    """(n, 2)"""
    lip_gap: Array
    smile: Array
    """`mouthSmile`, of both sides."""
    positions: Array
    """(n, 3) mm in the camera's axes."""
    angles: Array
    """(n, 3) as `Pose.angles`."""

    @property
    def rotations(self) -> Array:
        return rotation_of(self.angles).astype(np.float64)

    def stretches(self, values: Array) -> Iterator[tuple[Array, Array]]:
        """Each unbroken stretch in which (n,) or (n, m) `values` are not NaN, resampled at even times."""
        columns = values.reshape(len(values), -1)
        known = np.flatnonzero(np.isfinite(columns).all(axis=1))
        waits = self.times[known[1:]] - (self.times + self.durations)[known[:-1]]
        for part in np.split(known, np.flatnonzero(waits > LONGEST_DROPOUT) + 1):
            if len(part):
                first, last = self.times[part[[0, -1]]]
                times = np.linspace(first, last, round((last - first) / self.step) + 1)
                even = [np.interp(times, self.times[part], column) for column in columns[part].T]
                yield times, np.column_stack(even).reshape(-1, *values.shape[1:])


def traces_of(columns: Columns) -> dict[int, Traces]:
    """By face id, from a recording's rows in any order."""
    clock = np.unique(columns["timestamp"])
    step = float(np.median(np.diff(clock))) if len(clock) > 1 else 0.0
    waits = np.diff(clock, append=np.inf)
    durations = np.where(waits > _LONGEST_FRAME * step, step, waits)
    faces = np.flatnonzero(columns["success"] > 0)
    faces = faces[np.lexsort((columns["timestamp"][faces], columns["face_id"][faces]))]
    ids, firsts = np.unique(columns["face_id"][faces], return_index=True)

    def of(rows: NDArray[np.intp]) -> Traces:
        def read(*headers: str) -> Array:
            cells = [
                columns[each][rows] if each in columns else np.full(len(rows), np.nan) for each in headers
            ]
            return np.column_stack(cells).astype(np.float64)

        times = read("timestamp")[:, 0]
        scales = [
            np.linalg.norm(read(f"x_{one}", f"y_{one}") - read(f"x_{other}", f"y_{other}"), axis=1) / length
            for (one, other), length in _RULERS.items()
        ]
        return Traces(
            columns["frame"][rows] - 1,
            times,
            durations[clock.searchsorted(times)],
            step or 1.0,
            np.fmax(*scales),  # A turn shortens one ruler, and a nod the other.
            np.isnan(read(*_GAPS)).all(axis=1) & (_GAPS[0] in columns)
            | np.isnan(read("mouth_opening")[:, 0]) & ("mouth_opening" in columns),
            read(*_GAPS),
            read(*_BLINKS),
            read(*_SHUT) > 0,
            read("mouth_opening")[:, 0],
            mean_of_known(read(*_SMILES)),
            read(*_POSITION),
            read(*_ANGLES),
        )

    return {int(id): of(rows) for id, rows in zip(ids, np.split(faces, firsts[1:]), strict=False)}


def mean_of_known(values: Array) -> Array:
    """Over the last axis. It is NaN, with no warning, where all are."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=-1) / np.isfinite(values).sum(axis=-1)
