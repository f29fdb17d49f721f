"""Detect, fit, and then warm-start each frame from the last."""

import math
import os
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.analysis.head_fit import adapted_to
from aomtrack.analysis.rest import calibration_of
from aomtrack.calibration import Calibration
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError, check_types
from aomtrack.face import Face
from aomtrack.frames import checked_frame
from aomtrack.landmarks import as_points
from aomtrack.limits import MAX_FACES
from aomtrack.model.file import ModelLike, load_model
from aomtrack.pose import Camera
from aomtrack.tracking.following import Follower, Frame
from aomtrack.tracking.looks import have_same_looks
from aomtrack.tracking.newcomers import Newcomers
from aomtrack.tracking.people import People, Unknown
from aomtrack.tracking.primary import CLEARLY_LARGER, PrimaryChoice
from aomtrack.tracking.search import EMPTY_PACE, LIVE_PACE, THOROUGH_PACE, Search
from aomtrack.tracking.track import Track

_USUAL_INTERVAL = 1 / 30
_SHORTEST, _LONGEST = 1e-3, 60.0  # Seconds between frames that velocities and the clock can bear.
_SMALLEST_FACE, _MOST_FACES_ACROSS = 40, 27  # Pixels; past 1080p it grows with the frame's shorter side.
_WHOLE_SEARCH_EVERY = 1.0  # Seconds, at the most, while faces keep being lost.


class Tracker:
    """Follows up to `max_faces` faces. Use one from one thread at a time; any number can share a model.

    The arguments are the fields of `TrackerConfig`.

    >>> Tracker(max_faces=1).update(np.zeros((480, 640, 3), np.uint8))
    []
    """

    def __init__(
        self,
        max_faces: int = MAX_FACES,
        fitter: str = "cascade",
        model: ModelLike = None,
        detector: str | os.PathLike[str] | None = None,
        smoothing: float = 1.0,
        fov: float | None = None,
        min_face: float | None = None,
        thorough: bool = False,
        calibration: Calibration | None = None,
    ) -> None:
        config = TrackerConfig(
            max_faces, fitter, model, detector, smoothing, fov, min_face, thorough, calibration
        )
        self.config, self.model = config, load_model(model)
        self.reset()
        self.set_config(replace(config, model=self.model))

    @classmethod
    def from_config(cls, config: TrackerConfig) -> "Tracker":
        return cls(**vars(config))

    def __getstate__(self) -> dict[str, Any]:
        """The follower holds compiled code and addresses, so a copy makes its own."""
        return {name: value for name, value in vars(self).items() if name != "_follower"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._follower = Follower(self.config, self.model)

    def reset(self) -> None:
        """Forget every face and every person, as for a new video."""
        self._people, self._primary, self._next_id = People(), PrimaryChoice(), 0
        self._timestamp: float | None = None
        self._faces: list[Face] = []
        self._frame_size, self._whole_search_at = (1, 1), 0.0
        self._search, self._geometry = self._new_search(), self._new_geometry()

    def set_config(self, config: TrackerConfig) -> None:
        """Change any of the settings, and keep the faces. If one cannot be used, nothing changes."""
        check_types(TrackerConfig, "a TrackerConfig", config=config)
        model = load_model(config.model)
        self._follower = Follower(config, model)  # Nothing after this can fail.
        old, old_model = self.config, self.model
        self.config, self.model = replace(config, model=model), model
        if (other_looks := not have_same_looks(model, old_model)) or config.fitter != old.fitter:
            self._people.forget_looks(of_everyone=other_looks)
        if config.fov != old.fov or not np.array_equal(model.head.points, old_model.head.points):
            self._geometry = self._new_geometry()
        self._search = self._new_search()
        adapted_to(self._geometry.shape.average)  # Or a frame would wait for it.

    def set_model(self, model: ModelLike) -> None:
        """Change the model, and keep the faces."""
        self.set_config(replace(self.config, model=model))

    def set_fitter(self, name: str) -> None:
        """Change the fitter, and keep the faces."""
        self.set_config(replace(self.config, fitter=name))

    def set_primary(self, face_id: int | None) -> None:
        """Pin this person as the primary face, or with None unpin. An unknown id changes nothing."""
        people = self._people
        known = (track for track in people.held + people.gone if track.id == face_id)
        people.pinned = None if face_id is None else next(known, people.pinned)

    def calibrate(self) -> Calibration:
        """Take the last frame's primary face to be at rest and looking at the lens."""
        if not (self._faces and self._faces[0].primary):
            raise AomtrackError("To calibrate, the primary face must be in view.")
        self.calibration = calibration = calibration_of(self._faces[0])
        return calibration

    @property
    def calibration(self) -> Calibration | None:
        """It applies to whichever face is primary, and outlasts `reset`. None undoes `calibrate`."""
        return self.config.calibration

    @calibration.setter
    def calibration(self, calibration: Calibration | None) -> None:
        self.config = replace(self.config, calibration=calibration)

    @property
    def tracks(self) -> dict[int | None, Track]:
        """By id, what lies behind the last frame's faces, for hindsight. The next frame changes them."""
        return {track.id: track for track in self._people.held}

    @property
    def pinned(self) -> int | None:
        """The id that `set_primary` chose."""
        return self._people.pinned.id if self._people.pinned else None

    @property
    def left_out(self) -> int:
        """How many faces were seen lately and are not reported, because of `max_faces`."""
        return max(len(self._people.held) - self.config.max_faces, 0)

    @property
    def state(self) -> Literal["searching", "tracking", "lost"]:
        """It is "lost" for as long as a face that has gone is looked for along its path."""
        return "tracking" if self._people.held else "lost" if self._people.hidden() else "searching"

    def update(self, frame: NDArray[np.uint8], timestamp: float | None = None) -> list[Face]:
        """The faces in a uint8 BGR, BGRA or grey frame, the primary face first.

        `timestamp` is in seconds. One that is left out, repeats or goes back counts as 1/30 s later.
        """
        frame, seconds, people = checked_frame(frame), self._advance(timestamp), self._people
        people.now += seconds
        if is_resized := frame.shape[:2] != self._frame_size:
            self._resize(frame.shape[0], frame.shape[1])
        were_held = len(people.held)
        given_up = self._follow(frame)
        if len(people.held) < were_held:
            self._search.changes.forget()  # A face that was lost may be where it was.
        # When half of the faces go at once it is a cut, and the new scene may have faces anywhere.
        is_cut = 2 * len(people.held) <= were_held > 0 and people.now >= self._whole_search_at
        self._find_faces(frame, seconds, given_up, everywhere=is_resized or is_cut)
        primary = self._primary.update(people)
        self._faces = [self._report(track, track is primary) for track in self._tracks_to_report(primary)]
        return self._faces.copy()

    def _follow(self, frame: Frame) -> list[Unknown]:
        """Fit the held faces. Returns those that prove to be someone else's."""
        people, follower, followed = self._people, self._follower, {}
        # Past `max_faces`, only the next in line and the one that has waited longest are fitted.
        tracks, spare = people.held[: self.config.max_faces + 1], people.held[self.config.max_faces + 1 :]
        if spare:
            tracks.append(min(spare, key=lambda track: track.seen_at))
        for track in tracks:
            if sighting := follower.follow(frame, track, people.now):
                followed[track] = sighting
            else:
                people.lose(track)
        return people.keep(followed, follower.filter)

    def _find_faces(self, frame: Frame, seconds: float, given_up: list[Unknown], everywhere: bool) -> None:
        """Look for the faces that no track has, and settle whose they are."""
        people, follower = self._people, self._follower
        pace = EMPTY_PACE if not people.held else THOROUGH_PACE if self.config.thorough else LIVE_PACE
        is_due = self._search.is_due(seconds, pace)
        if not (everywhere or is_due or people.waiting or people.hidden()):
            return
        newcomers = Newcomers(follower, frame, people, given_up, self.config.min_face)
        newcomers.add_awaited()
        if everywhere:
            self._whole_search_at = people.now + _WHOLE_SEARCH_EVERY
            newcomers.add_from_everywhere(self._search)
        elif is_due:
            newcomers.add_from_next_tiles(self._search, pace)
        if newcomers.faces or people.waiting:
            people.identify(newcomers.faces, follower.thresholds, follower.filter)

    def _tracks_to_report(self, primary: Track | None) -> list[Track]:
        people = self._people
        if len(people.held) > 1:
            # A face that is already reported keeps its place against one of about its size.
            reported = {face.id for face in self._faces}
            people.held.sort(
                key=lambda track: (
                    track is not primary,
                    -track.fit.region.radius * (CLEARLY_LARGER if track.id in reported else 1),
                )
            )
        tracks = [track for track in people.held if track.seen_at == people.now][: self.config.max_faces]
        for track in tracks:
            if track.id is None:
                track.id, self._next_id = self._next_id, self._next_id + 1
        tracks.sort(key=lambda track: (track is not primary, track.id))
        return tracks

    def _report(self, track: Track, is_primary: bool) -> Face:
        assert track.id is not None
        fit, points, signals = track.fit, track.estimator.points, track.estimator.signals
        if not self.config.smoothing:
            points, signals = as_points(fit.shape.copy()), fit.signals
        return Face(
            track.id,
            points,
            fit.confidence,
            fit.convergence,
            fit.visibility,
            is_primary,
            track.head.update(self._geometry, points, fit.visibility, fit.view, self._people.now),
            signals,
            self.config.calibration if is_primary else None,
        )

    def _advance(self, timestamp: float | None) -> float:
        if not (timestamp is None or (isinstance(timestamp, (float, Real)) and math.isfinite(timestamp))):
            raise AomtrackError(f"A timestamp must be a finite number of seconds, not {timestamp!r}.")
        last = self._timestamp
        now = self._timestamp = (last or 0) + _USUAL_INTERVAL if timestamp is None else float(timestamp)
        return _USUAL_INTERVAL if last is None or now <= last else min(max(now - last, _SHORTEST), _LONGEST)

    def _resize(self, height: int, width: int) -> None:
        people, (old_height, old_width) = self._people, self._frame_size
        for track in people.held + people.gone:
            track.rescale(height / old_height, complex(old_width, old_height) / 2, complex(width, height) / 2)
        self._frame_size, people.waiting = (height, width), []
        self._search, self._geometry = self._new_search(), self._new_geometry()

    def _new_search(self) -> Search:
        (height, width), config = self._frame_size, self.config
        smallest = config.smallest_face(
            height, width, max(_SMALLEST_FACE, min(height, width) / _MOST_FACES_ACROSS)
        )
        return Search(height, width, smallest, distant=not config.min_face)

    def _new_geometry(self) -> HeadGeometry:
        height, width = self._frame_size
        return HeadGeometry.average(self.model, Camera.for_frame(width, height, self.config.fov))
