"""A real-time 68-point face tracker built on Active Orientation Models."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from aomtrack.errors import AomtrackError

if TYPE_CHECKING:
    from aomtrack.calibration import Calibration
    from aomtrack.config import TrackerConfig
    from aomtrack.ensembles import fit_ensemble
    from aomtrack.face import Face
    from aomtrack.fitting.inspection import fit
    from aomtrack.model.file import load_model, save_model
    from aomtrack.outputs.blurring.discs import blur
    from aomtrack.outputs.crops import crop
    from aomtrack.outputs.drawing import draw
    from aomtrack.recordings import track_video
    from aomtrack.results.reading import read_results
    from aomtrack.stills import find_faces
    from aomtrack.tracking.tracker import Tracker

# Cures the slow opening of some cameras on Windows, but only if it is set before cv2 is imported.
os.environ.setdefault("OPENCV_VIDEOIO_MSMF_ENABLE_HW_TRANSFORMS", "0")

# Names load on first use, so that the window and `--help` do not wait for Numba.
_HOMES = {
    "Calibration": "calibration",
    "Face": "face",
    "Tracker": "tracking.tracker",
    "TrackerConfig": "config",
    "blur": "outputs.blurring.discs",
    "crop": "outputs.crops",
    "draw": "outputs.drawing",
    "find_faces": "stills",
    "fit": "fitting.inspection",
    "fit_ensemble": "ensembles",
    "load_model": "model.file",
    "read_results": "results.reading",
    "save_model": "model.file",
    "track_video": "recordings",
}

__all__ = [
    "AomtrackError",
    "Calibration",
    "Face",
    "Tracker",
    "TrackerConfig",
    "blur",
    "crop",
    "draw",
    "find_faces",
    "fit",
    "fit_ensemble",
    "load_model",
    "read_results",
    "save_model",
    "track_video",
]


def __dir__() -> list[str]:
    return list(__all__)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aomtrack' has no attribute {name!r}")
    return getattr(importlib.import_module(f"aomtrack.{_HOMES[name]}"), name)
