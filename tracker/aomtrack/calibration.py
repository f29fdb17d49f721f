"""One person's resting face, pose and gaze, and the JSON file that keeps them."""

import json
import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.blendshapes import NAMES
from aomtrack.errors import AomtrackError
from aomtrack.files import safe_output
from aomtrack.pose import Pose

FORMAT_VERSION = 1
MAX_BYTES = 1 << 16
MAX_REST = 0.9
"""A shape that rested higher would have no room left to move."""

_VERSION_KEY = "aomtrack_calibration"


@dataclass(frozen=True)
class Calibration:
    """Made by `Tracker.calibrate`."""

    blendshapes: tuple[float, ...]
    """The 52 weights at rest, in the order of `aomtrack.blendshapes.NAMES`."""
    gaze: tuple[float, float, float, float]
    """The x and y of the image's left and right eyes' unit vectors, as read while they look at the lens."""
    angles: tuple[float, float, float]
    position: tuple[float, float, float]

    def __post_init__(self) -> None:
        for name, count, least, most in (
            ("blendshapes", len(NAMES), 0, MAX_REST),
            ("gaze", 4, -1, 1),
            ("angles", 3, -math.pi, math.pi),
            ("position", 3, -1e9, 1e9),
        ):
            values = getattr(self, name)
            numbers = [each for each in values if isinstance(each, int | float) and least <= each <= most]
            if not len(values) == len(numbers) == count:
                raise AomtrackError(
                    f"a calibration's {name} must be {count} numbers from {least:g} to {most:g}"
                )
            object.__setattr__(self, name, tuple(map(float, numbers)))

    @cached_property
    def pose(self) -> Pose:
        """The head at rest. `face.pose.relative_to(calibration.pose)` is zero there."""
        return Pose.from_angles(self.angles, self.position)

    @cached_property
    def rest(self) -> NDArray[np.float64]:
        return np.array(self.blendshapes)

    @property
    def gaze_offsets(self) -> tuple[complex, complex]:
        return complex(*self.gaze[:2]), complex(*self.gaze[2:])

    def to_dict(self) -> dict[str, Any]:
        """What the file holds."""
        return {
            _VERSION_KEY: FORMAT_VERSION,
            "angles": list(self.angles),
            "position": list(self.position),
            "gaze": list(self.gaze),
            "blendshapes": dict(zip(NAMES, self.blendshapes, strict=True)),
        }

    @classmethod
    def from_dict(cls, saved: Any) -> "Calibration":
        if not isinstance(saved, dict) or not isinstance(saved.get(_VERSION_KEY), int):
            raise AomtrackError("not an aomtrack calibration")
        if saved[_VERSION_KEY] > FORMAT_VERSION:
            raise AomtrackError("a newer aomtrack saved this calibration; upgrade to open it")
        try:
            weights = tuple(saved["blendshapes"][name] for name in NAMES)
            return cls(weights, saved["gaze"], saved["angles"], saved["position"])
        except KeyError as error:
            raise AomtrackError(f"the calibration has no {error.args[0]}") from None
        except TypeError:
            raise AomtrackError("the calibration is damaged: a value has the wrong type") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write to exactly `path`. An earlier file there survives a failed write."""
        with safe_output(Path(path), force=True) as partial:
            partial.write_text(json.dumps(self.to_dict(), indent=2) + "\n", "utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Calibration":
        try:
            with Path(path).open("rb") as file:
                content = file.read(MAX_BYTES + 1)
            if len(content) > MAX_BYTES:
                raise AomtrackError(f"too large for a calibration (the limit is {MAX_BYTES >> 10} kB)")
            return cls.from_dict(json.loads(content))
        except OSError as error:
            raise AomtrackError(f"{path}: cannot read the calibration: {error.strerror or error}") from error
        except (ValueError, RecursionError):
            raise AomtrackError(f"{path}: not an aomtrack calibration (it is not JSON)") from None
        except AomtrackError as error:
            raise AomtrackError(f"{path}: {error}") from None
