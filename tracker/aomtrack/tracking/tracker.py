"""Detect, fit, and then warm-start each frame from the last."""

import itertools
import math
import os
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.analysis.head_fit import adapted_to
from aomtrack.analysis.rest import calibration_of
from aomtrack.calibration import Calibration
from aomtrack.config import TrackerConfig
from aomtrack.detection import proposer_for
from aomtrack.detection.proposals import (
    Proposal,
    Region,
    Tile,
    ranked_proposals,
)
from aomtrack.errors import AomtrackError
from aomtrack.face import Face
from aomtrack.fitting import cascade_for, fitter_for
from aomtrack.fitting.confirmation import Candidate, confirm
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.fitting.refinement import refiner_for
from aomtrack.frames import checked_frame
from aomtrack.limits import MAX_FACES
from aomtrack.model.file import ModelLike, load_model
from aomtrack.pose import Camera
from aomtrack.tracking.manager import TrackManager
from aomtrack.tracking.primary import CLEARLY_LARGER
from aomtrack.tracking.search import EMPTY_PACE, LIVE_PACE, THOROUGH_PACE, Search, Sweep
from aomtrack.tracking.smoothing import Smoother
from aomtrack.tracking.track import Track

_USUAL_INTERVAL = 1 / 30
_SHORTEST_INTERVAL = 1e-3
_SMALLEST_FACE, _MOST_FACES_ACROSS = 40, 27  # Pixels; past 1080p it grows with the frame's shorter side.
_WHOLE_SEARCH_EVERY = 1.0  # Seconds, at the most, while faces keep being lost.
_MAX_REJECTED_PROPOSALS = 3  # And one more for each tile.
_WEAK_BONUS = -2.0  # Few proposals under it are faces.
_HIDDEN_SEARCHES = 4  # In one frame.


def _is_worth_a_live_frame(proposal: Proposal, least_radius: float) -> bool:
    """A later sweep may do better. A face that is too small to be given a place would only be counted."""
    return proposal.bonus >= (_WEAK_BONUS if proposal.region.radius * CLEARLY_LARGER > least_radius else 0)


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
        self.config = TrackerConfig(
            max_faces, fitter, model, detector, smoothing, fov, min_face, thorough, calibration
        )
        self.model = load_model(model)
        self.reset()
        self.set_model(self.model)

    @classmethod
    def from_config(cls, config: TrackerConfig) -> "Tracker":
        return cls(**vars(config))

    def reset(self) -> None:
        """Forget every face and every person, as for a new video."""
        self._manager = TrackManager(self.config.max_faces, self.model)
        self._search = Search(1, 1, math.inf, distant=False)
        self._timestamp: float | None = None
        self._first_face: Face | None = None
        self._frame_size, self._searched_whole = (0, 0), -math.inf
        self._geometry = HeadGeometry.average(self.model, Camera.for_frame(1, 1))

    def set_model(self, model: ModelLike) -> None:
        """Change the model, and keep the faces."""
        loaded, config = load_model(model), self.config
        fitter, proposer = fitter_for(config.fitter, loaded), proposer_for(loaded, config.detector)
        self._manager.set_model(loaded)
        self._search.near.look_everywhere_again()
        self.model, self._geometry = loaded, HeadGeometry.average(loaded, self._geometry.camera)
        self.config, self._fitter, self._proposer = replace(config, model=loaded), fitter, proposer
        adapted_to(self._geometry.shape.average)  # Or a frame would wait for it.
        self._cascade, self._smoother = cascade_for(loaded), Smoother(loaded.cascade.shape, config.smoothing)

    def set_config(self, config: TrackerConfig) -> None:
        """Change any of the settings, and keep the faces. If one cannot be used, nothing changes."""
        old, self.config = self.config, config
        try:
            self.set_model(config.model)
        except AomtrackError:
            self.config = old
            raise
        self._manager.set_max_faces(config.max_faces)
        if config.fitter != old.fitter:
            self._manager.forget_views()
        if any(self._frame_size) and (config.fov, config.min_face) != (old.fov, old.min_face):
            self._resize(*self._frame_size)

    def set_fitter(self, name: str) -> None:
        """Change the fitter, and keep the faces."""
        fitter = fitter_for(name, self.model)
        if fitter is not self._fitter:
            self._manager.forget_views()
        self._fitter, self.config = fitter, replace(self.config, fitter=name)

    def set_primary(self, face_id: int | None) -> None:
        """Pin this person as the primary face, or with None unpin. An unknown id changes nothing."""
        manager = self._manager
        if (
            face_id is None
            or face_id in manager.people.absent
            or any(track.id == face_id for track in manager.held)
        ):
            manager.primary.pin(face_id)

    def calibrate(self) -> Calibration:
        """Take the last frame's primary face to be at rest and looking at the lens."""
        if not (self._first_face and self._first_face.primary):
            raise AomtrackError("To calibrate, the primary face must be in view.")
        self.calibration = calibration = calibration_of(self._first_face)
        return calibration

    @property
    def calibration(self) -> Calibration | None:
        """It applies to whichever face is primary, and outlasts `reset`. None undoes `calibrate`."""
        return self.config.calibration

    @calibration.setter
    def calibration(self, calibration: Calibration | None) -> None:
        self.config = replace(self.config, calibration=calibration)

    @property
    def fitter_name(self) -> str:
        return self.config.fitter

    @property
    def pinned(self) -> int | None:
        """The id that `set_primary` chose."""
        return self._manager.primary.pinned

    @property
    def left_out(self) -> int:
        """How many faces were seen lately and are not reported, because of `max_faces`."""
        spare = len(self._manager.held) - self.config.max_faces
        return spare + self._search.left_out if spare >= 0 else 0

    @property
    def state(self) -> Literal["searching", "tracking", "lost"]:
        """It is "lost" for as long as a face that has gone is looked for along its path."""
        return "tracking" if self._manager.held else "lost" if self._manager.hidden else "searching"

    def update(self, frame: NDArray[np.uint8], timestamp: float | None = None) -> list[Face]:
        """The faces in a uint8 BGR, BGRA or grey frame, the primary face first.

        `timestamp` is in seconds. One that is left out, repeats or goes back counts as 1/30 s later.
        """
        frame, seconds, manager = checked_frame(frame), self._advance(timestamp), self._manager
        manager.now += seconds
        if resized := frame.shape[:2] != self._frame_size:
            self._resize(frame.shape[0], frame.shape[1])
        if manager.hidden:
            manager.age_hidden(seconds)
        were_held = len(manager.held)
        for track in manager.held + manager.tentative:
            if not track.follow(self._fitter, self._redetect, frame, seconds):
                manager.lose(track, seconds)
        manager.review(frame, seconds)
        # When half of the faces go at once it is a cut, and the new scene may have faces anywhere.
        cut = (
            2 * len(manager.held) <= were_held > 0
            and manager.now - self._searched_whole > _WHOLE_SEARCH_EVERY
        )
        self._find_faces(frame, seconds, whole=resized or cut)
        if let_go := manager.rank(seconds):
            self._search.leave_out(let_go, let_go)
        faces = [self._report(track, seconds) for track in manager.held[: self.config.max_faces]]
        self._first_face = faces[0] if faces else None
        return faces

    def _report(self, track: Track, seconds: float) -> Face:
        fit = track.fit
        shape = fit.convergence.shapes[-1]
        if self.config.smoothing:
            shape = track.covered.carried(self.model, shape, fit.visibility, seconds)
        track.smoothed = points, signals = self._smoother.step(track.smoothed, shape, fit.signals, seconds)
        primary = track.id == self._manager.primary.id
        geometry = track.head.update(self._geometry, points, fit.visibility, fit.view, self._manager.now)
        return Face(
            track.id,
            points,
            track.confidence,
            fit.convergence,
            fit.visibility,
            primary,
            geometry,
            signals,
            self.config.calibration if primary else None,
        )

    def _advance(self, timestamp: float | None) -> float:
        if timestamp is not None and not math.isfinite(timestamp):
            raise AomtrackError(f"A timestamp must be a finite number of seconds, not {timestamp}.")
        last = self._timestamp
        now = self._timestamp = (last or 0) + _USUAL_INTERVAL if timestamp is None else float(timestamp)
        if last is None or now <= last:
            return _USUAL_INTERVAL
        return now - last if now - last > _SHORTEST_INTERVAL else _SHORTEST_INTERVAL

    def _resize(self, height: int, width: int) -> None:
        manager, (old_height, old_width) = self._manager, self._frame_size
        for track in manager.held + manager.tentative + manager.hidden:
            track.rescale(height / old_height, complex(old_width, old_height) / 2, complex(width, height) / 2)
        smallest = self.config.smallest_face(
            height, width, max(_SMALLEST_FACE, min(height, width) / _MOST_FACES_ACROSS)
        )
        self._frame_size = height, width
        self._search = Search(height, width, smallest, distant=not self.config.min_face)
        self._geometry = HeadGeometry.average(self.model, Camera.for_frame(width, height, self.config.fov))

    def _find_faces(self, frame: NDArray[np.uint8], seconds: float, whole: bool) -> None:
        manager = self._manager
        for track in manager.hidden_to_search(_HIDDEN_SEARCHES) if manager.hidden else ():
            if track in manager.hidden:
                self._admit(frame, track.proposals(self._proposer, frame, seconds), math.inf, most=1)
        if whole:
            self._searched_whole = manager.now
        search, has_room = self._search, manager.has_room()
        pace = EMPTY_PACE if not manager.held else THOROUGH_PACE if self.config.thorough else LIVE_PACE
        if whole or search.near.is_due(seconds, pace, has_room):
            self._sweep(search.near, frame, pace, whole)
        if search.wants_distant(manager.held) and (whole or search.distant.is_due(seconds, pace, has_room)):
            self._sweep(search.distant, frame, pace, whole)

    def _sweep(self, sweep: Sweep, frame: NDArray[np.uint8], pace: float, whole: bool) -> None:
        manager, least = self._manager, self._manager.least_radius()
        tiles = sweep.everything() if whole else sweep.due(frame, manager.held, pace, least)
        proposals = ranked_proposals(self._proposer, frame, tiles)
        if pace == LIVE_PACE and not whole:
            proposals = [each for each in proposals if _is_worth_a_live_frame(each, least)]
        if proposals := [each for each in proposals if not manager.holds(each.region)]:
            self._admit(frame, proposals, _MAX_REJECTED_PROPOSALS + len(tiles))
            sweep.look_again([each.region for each in proposals if each.bonus >= 0])

    def _admit(
        self,
        frame: NDArray[np.uint8],
        proposals: list[Proposal],
        max_rejected: float,
        most: int | None = None,
    ) -> None:
        manager = self._manager
        candidates = confirm(self._cascade, frame, proposals, manager.regions(), max_rejected)
        tracks = [
            Track(Candidate(self._refit(frame, fit), score), manager.now)
            for fit, score in itertools.islice(candidates, most)
            if most or fit.region.is_wider_than(self.config.min_face)  # A hidden face may have shrunk.
        ]
        if tracks:
            self._search.leave_out(manager.admit(frame, tracks), [track.fit.region for track in tracks])

    def _redetect(self, frame: NDArray[np.uint8], region: Region) -> tuple[float, ScoredFit | None]:
        proposals = [
            each
            for each in self._proposer.propose(frame, Tile.around(region))
            if each.region.overlaps(region)
        ]
        candidate = next(confirm(self._cascade, frame, proposals, (), 1), None)
        support = max([0, *(proposal.logit for proposal in proposals if proposal.bonus > 0)])
        return support, self._refit(frame, candidate.fit) if candidate else None

    def _refit(self, frame: NDArray[np.uint8], fit: ScoredFit) -> ScoredFit:
        """The papers' fitters cannot climb out of a wrong start, so they get the best that there is."""
        if self._fitter is self._cascade:
            return fit
        return self._fitter.follow(frame, refiner_for(self.model).refine(frame, fit).shape)
