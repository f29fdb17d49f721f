"""Chooses what finds the faces in a source: a `Tracker` for video, or `find_faces` for each photo."""

import time
from dataclasses import replace
from typing import Protocol

import aomtrack
from aomtrack.config import TrackerConfig
from aomtrack.face import Face
from aomtrack.limits import MAX_FACES
from aomtrack.outputs.base import Result
from aomtrack.sources.base import Frame, Image, Source


class FaceFinder(Protocol):
    """What the pipeline needs of a `Tracker`."""

    @property
    def state(self) -> str: ...

    @property
    def left_out(self) -> int: ...

    def update(self, frame: Image, timestamp: float | None = None, /) -> list[Face]: ...

    def reset(self) -> None: ...


class StillFinder:
    """`find_faces` behind a tracker's interface."""

    def __init__(self, config: TrackerConfig | None = None) -> None:
        self._config = config or TrackerConfig()
        self.model = aomtrack.load_model(self._config.model)
        self.reset()

    def update(self, frame: Image, timestamp: float | None = None, /) -> list[Face]:
        config = self._config
        faces = aomtrack.find_faces(
            frame,
            max_faces=None,  # All of them, so that those left out can be counted.
            fitter=config.fitter,
            model=self.model,
            detector=config.detector,
            min_face=config.min_face,
            fov=config.fov,
        )
        # MAX_FACES bounds the cost of tracking. It is no reason to drop faces from a photo.
        kept = faces[: config.max_faces] if config.max_faces < MAX_FACES else faces
        self.state, self.left_out = "tracking" if faces else "searching", len(faces) - len(kept)
        return [replace(face, calibration=config.calibration) if face.primary else face for face in kept]

    def reset(self) -> None:
        self.state, self.left_out = "searching", 0


def config_for(source: Source, config: TrackerConfig) -> TrackerConfig:
    """A video file is tracked thoroughly, since no camera sets its pace."""
    return replace(config, thorough=True) if source.paths and not source.live else config


def finder_for(source: Source, config: TrackerConfig) -> FaceFinder:
    """Photos are searched one by one, and video is tracked."""
    return StillFinder(config) if source.stills else aomtrack.Tracker.from_config(config_for(source, config))


def fit_frame(tracker: FaceFinder | None, frame: Frame) -> Result:
    """Run the tracker on one frame, and time it."""
    if tracker is None:
        return Result(frame, [])
    started = time.perf_counter()
    faces = tracker.update(frame.pixels, frame.timestamp)
    fit_time, still = time.perf_counter() - started, isinstance(tracker, StillFinder)
    return Result(frame, faces, tracker.state, fit_time, still, left_out=tracker.left_out)
