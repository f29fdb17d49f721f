"""Faces in a still image."""

import math
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.boxes import fit_boxes
from aomtrack.config import TrackerConfig
from aomtrack.detection import proposer_for
from aomtrack.detection.proposals import Tile, all_tiles, distant_tiles, ranked_proposals
from aomtrack.face import Face
from aomtrack.fitting import cascade_for, fitter_for
from aomtrack.fitting.confirmation import CONFIRM_SLOWLY, Candidate, confirm
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.fitting.refinement import refiner_for
from aomtrack.frames import checked_frame
from aomtrack.landmarks import as_points
from aomtrack.limits import MAX_FACES
from aomtrack.model.file import ModelLike, load_model
from aomtrack.pose import Camera

SMALLEST_FACE = 32
_SMALL_TILE = 100  # In `Tile.area`'s units. Large faces cost little to search for, so they get half octaves.
_LONG_SHOT = -4.5  # A proposal with less of a bonus is tried only if no face has been found.
_MAX_REJECTED_PROPOSALS = 16  # And one more for each tile.


def find_faces(
    image: NDArray[np.uint8],
    *,
    boxes: ArrayLike | None = None,
    max_faces: int | None = None,
    fitter: str = "cascade",
    model: ModelLike = None,
    detector: str | os.PathLike[str] | None = None,
    min_face: float | None = None,
    fov: float | None = None,
) -> list[Face]:
    """The faces in a uint8 BGR, BGRA or grey image, largest first. The settings are `Tracker`'s.

    With `boxes`, each (left, top, right, bottom) in pixels, only those places are fitted. The faces then come
    in the boxes' order, with the box's index as `id`. A box that holds no face is left out.
    """
    config = TrackerConfig(MAX_FACES if max_faces is None else max_faces, fitter, fov=fov, min_face=min_face)
    frame, loaded = checked_frame(image), load_model(model)
    (height, width, _), chosen, cascade = frame.shape, fitter_for(fitter, loaded), cascade_for(loaded)
    proposer, refiner = proposer_for(loaded, detector, still=True), refiner_for(loaded)
    geometry = HeadGeometry.average(loaded, Camera.for_frame(width, height, fov))
    if boxes is not None:
        in_boxes = fit_boxes(loaded, proposer, chosen, frame, boxes, max_faces)
        return _faces(in_boxes, geometry)
    smallest = config.smallest_face(height, width, SMALLEST_FACE)
    tiles = all_tiles(height, width, smallest)
    tiles += [tile._replace(face=tile.face * math.sqrt(2)) for tile in tiles if tile.area < _SMALL_TILE]

    def search(tiles: Sequence[Tile]) -> list[Candidate]:
        proposals = ranked_proposals(proposer, frame, tiles)
        likely, patience = (
            sum(each.bonus > _LONG_SHOT for each in proposals),
            _MAX_REJECTED_PROPOSALS + len(tiles),
        )
        return list(confirm(cascade, frame, proposals[:likely], (), patience)) or list(
            confirm(cascade, frame, proposals[likely:], (), patience)
        )

    candidates = search(tiles)
    if not (min_face or any(fit.region.is_wider_than(smallest) for fit, _ in candidates)):
        candidates += search(distant_tiles(height, width, smallest))
    fits: list[ScoredFit] = []
    for rough, score in sorted(candidates, key=lambda candidate: -candidate.fit.region.radius):
        if len(fits) == (max_faces or math.inf) or not rough.region.is_wider_than(min_face):
            break
        fit = refiner.refine(frame, rough)
        # Refining seeks high logits, and finds some even in clutter, so the rough fit has a say too.
        if score + (fit.merit - rough.merit) / 2 > CONFIRM_SLOWLY and not any(
            fit.seen.overlaps(other.seen) for other in fits
        ):
            fits.append(fit if chosen is cascade else chosen.follow(frame, fit.shape, 0j, fit.view))
    fits.sort(key=lambda fit: -fit.region.radius)
    return _faces(dict(enumerate(fits)), geometry)


def _faces(fits: dict[int, ScoredFit], geometry: HeadGeometry) -> list[Face]:
    largest = max(fits, key=lambda number: fits[number].region.radius, default=None)
    return [
        Face(
            number,
            as_points(fit.shape.copy()),
            fit.confidence,
            fit.convergence,
            fit.visibility,
            number == largest,
            geometry.with_view(as_points(fit.shape.copy()), fit.visibility),
            fit.signals,
        )
        for number, fit in fits.items()
    ]
