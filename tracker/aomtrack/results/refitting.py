"""Fitting a face again, onwards from where the user has put its points."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.config import TrackerConfig
from aomtrack.face import Face
from aomtrack.landmarks import Points, as_complex, as_points, radius
from aomtrack.model.file import load_model
from aomtrack.pose import Camera
from aomtrack.results.corrections import Correction
from aomtrack.results.index import ENTRY, Index
from aomtrack.results.rows import put_faces
from aomtrack.results.table import Results
from aomtrack.sources.base import Source

AGREEMENT = 0.04
"""In radii: two fits whose points are this close, on average, are the same fit."""
_HEAD_VIEWS = 6
_BATCH = 256  # Frames that are smoothed together.


def distance_between(points: Points, others: Points) -> float:
    """The mean distance, in radii."""
    return float(np.linalg.norm(points - others, axis=-1).mean() / radius(points))


class Refitter:
    """The `Refit` for one recording's tracks. It keeps what it has fitted, so only the first call is slow."""

    def __init__(self, tracks: Results, config: TrackerConfig, open_source: Callable[[], Source]) -> None:
        self._tracks, self._config, self._open_source = tracks, config, open_source
        self._done: dict[tuple[str, int], Index] = {}

    def __call__(self, correction: Correction, entries: Index) -> Index:
        key = correction.id, hash(entries["row"].tobytes())
        if key not in self._done:
            with self._open_source() as source:
                self._done[key] = np.concatenate(
                    [np.empty(0, ENTRY), *self._refit(source, np.array(correction.points), entries)]
                )
        return self._done[key]

    def _refit(self, source: Source, points: Points, entries: Index) -> Iterator[Index]:
        """The user's frame, and the next ones until the face is lost or the fit agrees with the old one."""
        from aomtrack.frames import checked_frame  # These import Numba.
        from aomtrack.results.retracking import Measured, retrack, smoothed_faces
        from aomtrack.tracking.following import Follower

        source.seek(int(entries["frame"][0]))
        if (first := source.read()) is None:
            return
        follower = Follower(self._config, model := load_model(self._config.model))
        fit = follower.fitter.follow(checked_frame(first.pixels), as_complex(points))
        fit = fit._replace(convergence=fit.convergence._replace(shapes=as_complex(points)[None], stages=0))
        geometry = self._geometry(first.size, entries)
        placed = Face(
            0, points, fit.confidence, fit.convergence, fit.visibility, False, geometry, fit.signals
        )
        yield self._add([placed], entries[:1])

        def measured() -> Iterator[tuple[float, Measured]]:
            later = ((frame.pixels, frame.timestamp - first.timestamp) for frame in source)
            fits = retrack(follower, model, first.pixels, fit, later)
            for number, (track, _) in zip(range(1, len(entries)), fits, strict=False):
                (old,) = self._tracks.rows(entries[number : number + 1])
                if distance_between(as_points(track.fit.shape), old["points"]) < AGREEMENT:
                    return
                yield track.seen_at, Measured.of(track, placed)

        onwards, done = measured(), 1
        while batch := list(islice(onwards, _BATCH)):
            times, run = zip(*batch, strict=True)
            faces = smoothed_faces(times, run, self._config.smoothing, slice(None))
            yield self._add(faces, entries[done : (done := done + len(faces))])

    def _add(self, faces: list[Face], replaced: Index) -> Index:
        rows = self._tracks.rows(replaced)
        faces = [
            replace(face, primary=True, calibration=self._config.calibration) if primary else face
            for face, primary in zip(faces, replaced["primary"], strict=True)
        ]
        put_faces(rows, np.arange(len(rows)), faces)
        return self._tracks.add_rows(rows)

    def _geometry(self, size: tuple[int, int], entries: Index) -> HeadGeometry:
        """With the person's head learned again, so that the pose does not step."""
        config = self._config
        geometry = HeadGeometry.average(load_model(config.model), Camera.for_frame(*size, config.fov))
        for row in self._tracks.rows(entries[:: -(-len(entries) // _HEAD_VIEWS)]):
            visibility = np.nan_to_num(row["visibility"], nan=1).astype(np.float32)
            geometry = geometry.with_view(row["points"].astype(np.float64), visibility)
        return geometry
