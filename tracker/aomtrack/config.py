"""The tracker's settings, as the API, the command and the window all give them."""

import os
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING

from aomtrack.calibration import Calibration
from aomtrack.errors import AomtrackError, check_types
from aomtrack.limits import MAX_FACES, MAX_FRAME_SIDE, MAX_SMOOTHING, MIN_FACE
from aomtrack.pose import Camera

if TYPE_CHECKING:
    from aomtrack.model.model import Model

FITTER_NAMES = ("cascade", "project-out", "alternating", "simultaneous", "aam")
_FACES_ACROSS = 9


@dataclass(frozen=True)
class TrackerConfig:
    """Checked when it is made. `dataclasses.replace` gives a changed copy."""

    max_faces: int = MAX_FACES
    """The most faces to report. When there are more, the largest win."""
    fitter: str = "cascade"
    """One of FITTER_NAMES."""
    model: "Model | str | os.PathLike[str] | None" = None
    """A model or its path. The default ships with aomtrack."""
    detector: str | os.PathLike[str] | None = None
    """The path of a YuNet .onnx file, in place of the built-in detector."""
    smoothing: float = 1.0
    """0 is none, and more is steadier but lags more."""
    fov: float | None = None
    """The camera's horizontal field of view in degrees, for head pose."""
    min_face: float | None = None
    """The narrowest face to search for, in pixels."""
    thorough: bool = False
    """Search every frame harder, as suits a file: small faces are found sooner, and a frame costs more."""
    calibration: Calibration | None = None
    """The primary face's rest, from `Tracker.calibrate` or `Calibration.load`."""

    def __post_init__(self) -> None:
        if not (isinstance(self.max_faces, Integral) and 1 <= self.max_faces <= MAX_FACES):
            raise AomtrackError(
                f"The number of faces must be a whole number from 1 to {MAX_FACES}, not {self.max_faces!r}."
            )
        check_fitter_name(self.fitter)
        check_types(Real, "a number", smoothing=self.smoothing)
        check_types(Real | None, "a number", min_face=self.min_face, fov=self.fov)
        check_types(str | os.PathLike | None, "a path", detector=self.detector)
        if not 0 <= self.smoothing <= MAX_SMOOTHING:
            raise AomtrackError(f"Smoothing must be from 0 (none) to {MAX_SMOOTHING}, not {self.smoothing}.")
        if self.min_face is not None and not MIN_FACE <= self.min_face <= MAX_FRAME_SIDE:
            raise AomtrackError(
                f"The smallest face must be {MIN_FACE} to {MAX_FRAME_SIDE} pixels wide, not {self.min_face}."
            )
        Camera.for_frame(1, 1, self.fov)
        if not isinstance(self.calibration, Calibration | None):
            raise AomtrackError(
                f"A calibration comes from Tracker.calibrate or Calibration.load, not {self.calibration!r}."
            )

    def smallest_face(self, height: int, width: int, usual: float) -> float:
        """`min_face`, or else `usual`, which shrinks in a frame so small that it would be a large face."""
        return self.min_face or max(min(usual, min(height, width) / _FACES_ACROSS), MIN_FACE)


def check_fitter_name(name: str) -> None:
    if name not in FITTER_NAMES:
        raise AomtrackError(f"There is no fitter {name!r}; choose from {', '.join(FITTER_NAMES)}.")
