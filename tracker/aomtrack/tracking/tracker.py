"""Detect, fit, and then warm-start each frame from the last."""

import itertools
import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.finder import DetectorLike, Finder, Place, checked_face_count
from aomtrack.detection.judge import LIKELY, Sighting
from aomtrack.errors import AomtrackError
from aomtrack.fitting import fitter_for
from aomtrack.frames import checked_frame
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import Points
from aomtrack.model.file import ModelLike, load_model
from aomtrack.model.shape import as_points
from aomtrack.tracking.face import Face
from aomtrack.tracking.pose import Camera
from aomtrack.tracking.smoothing import Smoother
from aomtrack.tracking.track import Track

_USUAL_INTERVAL = 1 / 30
_SHORTEST_INTERVAL = 1e-3
_ID_KEPT_FOR = 1.3  # Seconds: a second of hiding, and the time to find the face again.
_SWEEP = 0.75  # Seconds in which the whole frame is searched for newcomers.
_CLOSE_WATCH = 0.2  # Seconds for which the detector looks around a face that has just gone.
_SAME_PERSON = 3.0  # In rms, from where a hidden face was expected.
_FULL_PATIENCE, _NEAR_PATIENCE, _PART_PATIENCE = 5, 7, 1  # Proposals that may fail before a search ends.
_LOOKS_TO_AGREE = 2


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
        max_faces: int = 4,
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

    def reset(self) -> None:
        """Forget every face, as for a new video."""
        self._tracks: list[Track] = []  # The primary face first, and hidden faces last.
        self._ids = itertools.count()
        self._timestamp: float | None = None
        self._swept = 0.0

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

    def set_primary(self, face_id: int) -> None:
        """Put this face first until it is lost. An id that has gone changes nothing."""
        self._tracks.sort(key=lambda track: track.id != face_id)

    def start_of(self, face_id: int) -> Points:
        """The points from which the last fit of this face began."""
        for track in self._tracks:
            if track.id == face_id:
                return as_points(track.sighting.convergence.shapes[0].copy())
        raise AomtrackError(f"No face has the id {face_id}.")

    @property
    def state(self) -> Literal["searching", "tracking", "lost"]:
        """ "lost" lasts for as long as a face that has gone could come back with its id."""
        known = [track for track in self._tracks if track.id is not None]
        return (
            "searching" if not known else "lost" if all(track.unseen_for for track in known) else "tracking"
        )

    def update(self, frame: NDArray[np.uint8], timestamp: float | None = None) -> list[Face]:
        """The faces in a uint8 BGR, BGRA or grey frame, the primary face first.

        `timestamp` is in seconds. One that is left out, repeats or goes back counts as 1/30 s later.
        """
        frame = checked_frame(frame)
        seconds = self._advance(timestamp)
        if frame.shape[:2] != self._frame_size:
            self._resize(frame.shape[0], frame.shape[1])
        self._follow(frame, seconds)
        self._search(frame, seconds)
        faces = []
        for track in self._tracks:
            if track.id is not None and not track.unseen_for:
                sighting, track.smoothed = (
                    track.sighting,
                    self._smoother.step(track.smoothed, track.sighting.shape, seconds),
                )
                faces.append(
                    Face.of(
                        track.id,
                        track.smoothed,
                        sighting.confidence,
                        sighting.convergence,
                        self._camera,
                        self.model.head,
                    )
                )
        return faces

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
        for track in self._tracks:
            track.rescale(
                height / self._frame_size[0], complex(*self._frame_size[::-1]) / 2, complex(width, height) / 2
            )
        self._frame_size, self._camera = (height, width), Camera.for_frame(width, height, self._fov)

    def _follow(self, frame: NDArray[np.uint8], seconds: float) -> None:
        held = []
        for track in self._tracks:
            if not track.unseen_for and track.follow(self._finder, self._fitter, frame, seconds):
                held.append(track)
            else:
                track.unseen_for += seconds
        for first, second in itertools.combinations(held, 2):
            if not (first.unseen_for or second.unseen_for) and first.place.overlaps(second.place):
                # Both sit on one face. It belongs to the track that did not have to jump to it.
                max(second, first, key=lambda track: (track.id is None, track.surprise)).step_back(seconds)
        for track in held:
            if track.id is None and not track.unseen_for:
                if track.sighting.evidence < LIKELY:
                    track.unseen_for = seconds
                elif track.certain or track.looks >= _LOOKS_TO_AGREE:
                    self._name(track)
        self._tracks = [
            track
            for track in self._tracks
            if track.unseen_for <= (0 if track.id is None else max(_ID_KEPT_FOR, seconds))
        ]

    def _search(self, frame: NDArray[np.uint8], seconds: float) -> None:
        if len(self._places()) >= self._max_faces:
            return
        proposer, min_face = self._finder.proposer, self._finder.min_face(frame)
        for track in list(self._tracks):
            if 0 < track.unseen_for <= max(_CLOSE_WATCH, seconds) and len(self._places()) < self._max_faces:
                starts = itertools.chain(
                    track.guesses(), proposer.propose_near(frame, *track.expected_place())
                )
                self._adopt(frame, itertools.islice(self._confirm(frame, starts, _NEAR_PATIENCE), 1))
        if not (held := len(self._places())):
            self._adopt(frame, self._confirm(frame, proposer.propose(frame, min_face), _FULL_PATIENCE))
        elif held < self._max_faces:
            begin, end = self._swept, min(self._swept + seconds / _SWEEP, 1)
            self._swept = end % 1
            self._adopt(
                frame,
                self._confirm(frame, proposer.propose_part(frame, min_face, begin, end), _PART_PATIENCE),
            )

    def _confirm(
        self, frame: NDArray[np.uint8], starts: Iterable[Shape], patience: int
    ) -> Iterable[Sighting]:
        return self._finder.confirm(frame, starts, self._places(), patience)

    def _places(self) -> list[Place]:
        return [track.place for track in self._tracks if not track.unseen_for]

    def _adopt(self, frame: NDArray[np.uint8], sightings: Iterable[Sighting]) -> None:
        """Start tracks for as many as there is room for: hidden faces first, then clear ones, then large ones."""
        tracks = [Track(sighting) for sighting in sightings]
        tracks.sort(
            key=lambda track: (self._hidden_twin(track) is None, not track.certain, -track.place.radius)
        )
        for track in tracks[: self._max_faces - len(self._places())]:
            if self._fitter is not self._finder.cascade:
                track.refit(self._finder, self._fitter, frame)
            self._tracks.append(track)
            if track.certain or (
                (twin := self._hidden_twin(track))
                and twin.unseen_for <= _CLOSE_WATCH
                and twin.place.overlaps(track.place)
            ):
                self._name(track)

    def _hidden_twin(self, track: Track) -> Track | None:
        """The hidden face that this one most likely is."""
        hidden = [other for other in self._tracks if other.unseen_for and other.id is not None]
        nearest = min(hidden, key=lambda other: other.distance_to(track.place), default=None)
        return nearest if nearest and nearest.distance_to(track.place) < _SAME_PERSON else None

    def _name(self, track: Track) -> None:
        """Give a track its id: a hidden face's, along with its place in the order, or else a new one."""
        self._tracks.remove(track)
        if twin := self._hidden_twin(track):
            track.succeed(twin)
            self._tracks[self._tracks.index(twin)] = track
        else:
            track.id = next(self._ids)
            self._tracks.append(track)
