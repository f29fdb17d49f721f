"""Detect, fit, and then warm-start each frame from the last."""

import itertools
import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.config import TrackerConfig
from aomtrack.detection.finder import DetectorLike, Finder, checked_face_count
from aomtrack.errors import AomtrackError
from aomtrack.face import Face
from aomtrack.fitting import fitter_for
from aomtrack.frames import checked_frame
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_points
from aomtrack.model.file import ModelLike, load_model
from aomtrack.pose import Camera
from aomtrack.tracking.roster import SWEEP, Roster
from aomtrack.tracking.smoothing import Smoother
from aomtrack.tracking.track import Track

_USUAL_INTERVAL = 1 / 30
_SHORTEST_INTERVAL = 1e-3
_FULL_PATIENCE, _PART_PATIENCE = 8, 3  # Proposals that may fail before a search ends.


class Tracker:
    """Follows up to `max_faces` faces. Use one from one thread at a time; any number can share a model.

    Args:
        fitter: one of `aomtrack.fitting.FITTER_NAMES`.
        model: a model or its path. The default ships with aomtrack.
        detector: the path of a YuNet .onnx file, in place of the built-in detector.
        smoothing: 0 is none, 1 is the default, and more is steadier but lags more.
        fov: the camera's horizontal field of view in degrees, for head pose.
        min_face: the narrowest face to search for, in pixels. The default is a ninth of the shorter side.

    >>> Tracker(max_faces=1).update(np.zeros((480, 640, 3), np.uint8))
    []
    """

    def __init__(
        self,
        max_faces: int = 64,
        fitter: str = "cascade",
        model: ModelLike = None,
        detector: DetectorLike = None,
        smoothing: float = 1.0,
        fov: float | None = None,
        min_face: float | None = None,
    ) -> None:
        self._max_faces, self.fitter_name = checked_face_count(max_faces), fitter
        self._detector, self._smoothing, self._fov, self._min_face = detector, smoothing, fov, min_face
        self._frame_size, self._camera = (1, 1), Camera.for_frame(1, 1, fov)
        self.set_model(model)
        self.reset()

    @classmethod
    def from_config(cls, config: TrackerConfig) -> "Tracker":
        return cls(
            config.max_faces,
            config.fitter,
            config.model,
            config.detector,
            config.smoothing,
            config.fov,
            config.min_face,
        )

    def reset(self) -> None:
        """Forget every face, as for a new video."""
        self._roster = Roster(self._max_faces)
        self._timestamp: float | None = None
        self._swept = 0.0
        self.pinned: int | None = None
        """The id that `set_primary` chose."""
        self.left_out = 0
        """How many faces were seen lately and not followed, because of `max_faces`."""

    def set_model(self, model: ModelLike) -> None:
        """Change the model, and keep the faces."""
        loaded = load_model(model)
        parts = (
            fitter_for(self.fitter_name, loaded),
            Finder(loaded, self._detector, self._min_face),
            Smoother(loaded.shape, self._smoothing),
        )
        self.model, (self._fitter, self._finder, self._smoother) = loaded, parts

    def set_fitter(self, name: str) -> None:
        """Change the fitter, and keep the faces."""
        self._fitter, self.fitter_name = fitter_for(name, self.model), name

    def set_primary(self, face_id: int | None) -> None:
        """Pin this person as the primary face, or with None let the nearest be primary again."""
        self.pinned = face_id
        self._roster.tracks.sort(key=lambda track: track.id != face_id)

    @property
    def state(self) -> Literal["searching", "tracking", "lost"]:
        """It is "lost" for as long as a face that has gone could come back with its id."""
        return "tracking" if self._roster.held() else "lost" if self._roster.hidden() else "searching"

    def update(self, frame: NDArray[np.uint8], timestamp: float | None = None) -> list[Face]:
        """The faces in a uint8 BGR, BGRA or grey frame, the primary face first.

        `timestamp` is in seconds. One that is left out, repeats or goes back counts as 1/30 s later.
        """
        frame = checked_frame(frame)
        seconds = self._advance(timestamp)
        if frame.shape[:2] != self._frame_size:
            self._resize(frame.shape[0], frame.shape[1])
        self._follow(frame, seconds)
        if self._roster.has_room:
            self._search(frame, seconds)
        return [self._report(track, seconds) for track in self._roster.held()]

    def _report(self, track: Track, seconds: float) -> Face:
        sighting = track.sighting
        track.smoothed = shape = self._smoother.step(track.smoothed, sighting.shape, seconds)
        return Face(
            track.id or 0,
            as_points(shape),
            sighting.confidence,
            sighting.convergence,
            np.ones(68, np.float32),
            track is self._roster.held()[0],
            HeadGeometry(self.model.head, self._camera),
        )

    def _advance(self, timestamp: float | None) -> float:
        if timestamp is not None and not math.isfinite(timestamp):
            raise AomtrackError(f"A timestamp must be a finite number of seconds, not {timestamp}.")
        last = self._timestamp
        self._timestamp = (last or 0) + _USUAL_INTERVAL if timestamp is None else float(timestamp)
        return (
            _USUAL_INTERVAL
            if last is None or self._timestamp <= last
            else max(self._timestamp - last, _SHORTEST_INTERVAL)
        )

    def _resize(self, height: int, width: int) -> None:
        for track in self._roster.tracks:
            track.rescale(
                height / self._frame_size[0], complex(*self._frame_size[::-1]) / 2, complex(width, height) / 2
            )
        self._frame_size, self._camera = (height, width), Camera.for_frame(width, height, self._fov)

    def _follow(self, frame: NDArray[np.uint8], seconds: float) -> None:
        roster = self._roster
        for track in roster.tracks:
            if track.unseen_for or not track.follow(self._finder, self._fitter, frame, seconds):
                track.unseen_for += seconds
        roster.review(seconds)

    def _search(self, frame: NDArray[np.uint8], seconds: float) -> None:
        roster, proposer, min_face = self._roster, self._finder.proposer, self._finder.min_face(frame)
        for track in roster.hidden():
            if roster.has_room and track in roster.tracks:
                self._adopt(frame, track.search_nearby(proposer, frame, seconds), math.inf, most=1)
        if not roster.held():
            self._adopt(frame, proposer.propose(frame, min_face), _FULL_PATIENCE)
        elif roster.has_room:
            begin, end = self._swept, min(self._swept + seconds / SWEEP, 1)
            self._swept = end % 1
            self._adopt(
                frame,
                proposer.propose_part(frame, min_face, begin, end),
                _PART_PATIENCE + _FULL_PATIENCE * (end - begin),
            )

    def _adopt(
        self, frame: NDArray[np.uint8], starts: Iterable[Shape], patience: float, most: int | None = None
    ) -> None:
        sightings = self._finder.confirm(frame, starts, self._roster.places(), patience)
        if tracks := [Track(sighting) for sighting in itertools.islice(sightings, most)]:
            if self._fitter is not self._finder.cascade:
                for track in tracks:
                    track.refit(self._finder, self._fitter, frame)
            self._roster.admit(tracks)
