"""Following one face again from a given fit, forwards or backwards, and smoothing what was measured."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aomtrack import signals
from aomtrack.face import Face
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.frames import checked_frame
from aomtrack.landmarks import PART_BOUNDS, POINT_COUNT, as_points
from aomtrack.model.model import Model
from aomtrack.results.smoothing import smoothed
from aomtrack.sources.base import Image
from aomtrack.tracking.following import Follower
from aomtrack.tracking.looks import Sighting, recogniser_for
from aomtrack.tracking.people import People
from aomtrack.tracking.track import Track

_COORDINATES = 2 * POINT_COUNT
_CHANNELS = [*(2 * point for point in PART_BOUNDS[:-1]), *range(_COORDINATES, _COORDINATES + signals.SIZE)]
"""Each part of the face is smoothed as one, and each signal alone."""


class Measured(NamedTuple):
    """A face as a causal filter gave it, with the raw signals. Its raw points are in its `convergence`."""

    face: Face
    signals: signals.Signals

    @classmethod
    def of(cls, track: Track, like: Face) -> "Measured":
        """The track's last fit, with the id, role and head of `like`."""
        fit = track.fit
        own = {"confidence": fit.confidence, "convergence": fit.convergence, "visibility": fit.visibility}
        return cls(replace(like, points=track.estimator.points, **own), fit.signals)  # type: ignore[arg-type]


def retrack(
    follower: Follower, model: Model, picture: Image, fit: ScoredFit, others: Iterable[tuple[Image, float]]
) -> Iterator[tuple[Track, float]]:
    """From the `fit` to one picture through the `others`, each with its seconds from it, until it is lost.

    For each it gives the track, brought up to date, and the log odds that it is still on the same person.
    """
    people, track = People(), Track(fit, 0.0)
    track.mean_logit = max(fit.logit, follower.thresholds.confirm)  # It is known to be a face.
    track.update(Sighting(recogniser_for(model), checked_frame(picture), fit), follower.filter, 0.0)
    for other, people.now in others:
        if (sighting := follower.follow(checked_frame(other), track, people.now)) is None:
            return
        score = people.score(track, sighting)
        track.update(sighting, follower.filter, people.now)
        yield track, score


def smoothed_faces(
    times: Sequence[float], run: Sequence[Measured], strength: float, wanted: slice
) -> list[Face]:
    """The `wanted` ones of one face's consecutive frames. The others lend their context."""
    raw = as_points(np.array([each.face.convergence.shapes[-1] for each in run]))
    if strength:  # Only the tracker's own filter knows where a covered point was last seen.
        covered = np.array([each.face.visibility for each in run]) < signals.LEAST_VISIBILITY
        raw = np.where(covered[..., None], [each.face.points for each in run], raw)
    values = np.hstack([raw.reshape(len(run), -1), [each.signals for each in run]])
    values = smoothed(np.array(times), values, _CHANNELS, strength)[wanted]
    points = np.ascontiguousarray(values[:, :_COORDINATES]).reshape(-1, POINT_COUNT, 2)
    return [
        Face(
            face.id,
            own,
            face.confidence,
            face.convergence,
            face.visibility,
            face.primary,
            face.geometry,
            read,
            face.calibration,
        )
        for (face, _), own, read in zip(
            run[wanted], points, values[:, _COORDINATES:].astype(np.float32), strict=True
        )
    ]
