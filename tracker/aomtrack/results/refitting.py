"""Fitting a face again, onwards from where the user has put its points."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.config import TrackerConfig
from aomtrack.face import Face
from aomtrack.landmarks import Points, as_complex, as_points, radius
from aomtrack.model.file import load_model
from aomtrack.pose import Camera
from aomtrack.results.corrections import Correction
from aomtrack.results.index import ENTRY, Index
from aomtrack.results.rows import FrameFaces, block_of
from aomtrack.results.table import Results
from aomtrack.sources.base import Source

AGREEMENT = 0.04
"""In radii: two fits whose points are this close, on average, are the same fit."""
_HEAD_VIEWS = 6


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
            with closing(self._refit(np.array(correction.points), entries)) as refitted:  # type: ignore[type-var]
                self._done[key] = np.concatenate([np.empty(0, ENTRY), *refitted])
        return self._done[key]

    def _refit(self, points: Points, entries: Index) -> Iterator[Index]:
        """Until the face is lost, or the fit agrees with the one that is there."""
        from aomtrack.fitting import fitter_for  # These import Numba.
        from aomtrack.frames import checked_frame

        config, model = self._config, load_model(self._config.model)
        fitter, shape, geometry = fitter_for(config.fitter, model), as_complex(points), None
        with self._open_source() as source:
            source.seek(int(entries["frame"][0]))
            for number, frame in zip(range(len(entries)), source, strict=False):
                fit = fitter.follow(checked_frame(frame.pixels), shape)
                (old,) = self._tracks.rows(entries[number : number + 1])
                if number:
                    shape = fit.shape
                    if (
                        fit.logit < model.thresholds.drop
                        or distance_between(as_points(shape), old["points"]) < AGREEMENT
                    ):
                        return
                geometry = geometry or self._geometry(frame.size, entries)
                face = Face(
                    0,
                    as_points(shape),
                    fit.confidence,
                    fit.convergence,
                    fit.visibility,
                    False,
                    geometry,
                    fit.signals,
                )
                if old["primary"]:
                    face = replace(face, primary=True, calibration=config.calibration)
                rows = block_of([FrameFaces.of(frame, [face])]).rows
                rows["timestamp"] = old["timestamp"]
                yield self._tracks.add_rows(rows)

    def _geometry(self, size: tuple[int, int], entries: Index) -> HeadGeometry:
        """With the person's head learned again, so that the pose does not step."""
        config = self._config
        geometry = HeadGeometry.average(load_model(config.model), Camera.for_frame(*size, config.fov))
        for row in self._tracks.rows(entries[:: -(-len(entries) // _HEAD_VIEWS)]):
            visibility = np.nan_to_num(row["visibility"], nan=1).astype(np.float32)
            geometry = geometry.with_view(row["points"].astype(np.float64), visibility)
        return geometry
