"""Faces in a still image."""

import math
import os
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.analysis.geometry import HeadGeometry
from aomtrack.boxes import fit_boxes
from aomtrack.config import TrackerConfig
from aomtrack.detection import proposer_for
from aomtrack.detection.proposals import (
    Proposal,
    Proposer,
    Tile,
    all_tiles,
    between_octaves,
    distant_tiles,
    ranked_proposals,
)
from aomtrack.face import Face
from aomtrack.fitting import cascade_for, fitter_for
from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.confirmation import Candidate, confirm
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.fitting.refinement import refiner_for
from aomtrack.landmarks import as_points
from aomtrack.limits import MAX_FACES
from aomtrack.model.file import ModelLike, load_model
from aomtrack.pose import Camera
from aomtrack.sources.given import ImageLike, frame_from

SMALLEST_FACE = 32
_WEAK_BONUS = -4.5
_RETRY_PENALTY = 1.5  # In logits, since a search at other sizes gives clutter another chance too.
_MAX_REJECTED_PROPOSALS = 16  # And one more for each tile.


def find_faces(
    image: ImageLike,
    *,
    boxes: ArrayLike | None = None,
    max_faces: int | None = None,
    fitter: str = "cascade",
    model: ModelLike = None,
    detector: str | os.PathLike[str] | None = None,
    min_face: float | None = None,
    fov: float | None = None,
) -> list[Face]:
    """The faces in an image, largest first. The settings are `Tracker`'s.

    The image is a uint8 BGR, BGRA or grey array, the path of a photo, or a PIL image.

    With `boxes`, each (left, top, right, bottom) in pixels, only those places are fitted. The faces then come
    in the boxes' order, with the box's index as `id`. A box that holds no face is left out.
    """
    config = TrackerConfig(
        MAX_FACES if max_faces is None else max_faces, fitter, model, detector, fov=fov, min_face=min_face
    )
    frame, loaded = frame_from(image), load_model(model)
    (height, width, _), chosen, cascade = frame.shape, fitter_for(fitter, loaded), cascade_for(loaded)
    proposer, refiner = proposer_for(loaded, detector, still=True), refiner_for(loaded)
    geometry = HeadGeometry.average(loaded, Camera.for_frame(width, height, fov))
    if boxes is not None:
        in_boxes = fit_boxes(loaded, proposer, chosen, frame, boxes, max_faces)
        return _faces(in_boxes, geometry)
    candidates = _search(cascade, proposer, frame, config)
    fits: list[ScoredFit] = []
    for rough, score in sorted(candidates, key=lambda candidate: -candidate.fit.region.radius):
        if len(fits) == (max_faces or math.inf) or not rough.region.is_wider_than(min_face):
            break
        fit = refiner.refine(frame, rough)
        # Refining seeks high logits, and finds some even in clutter, so the rough fit has a say too.
        if score + (fit.merit - rough.merit) / 2 > loaded.thresholds.confirm_slowly and not any(
            fit.seen.overlaps(other.seen) for other in fits
        ):
            fits.append(fit if chosen is cascade else chosen.follow(frame, fit.shape, 0j, fit.view))
    fits.sort(key=lambda fit: -fit.region.radius)
    return _faces(dict(enumerate(fits)), geometry)


def _search(
    cascade: CascadeFitter, proposer: Proposer, frame: NDArray[np.uint8], config: TrackerConfig
) -> list[Candidate]:
    """It goes deeper only while it has found no face, and to distant faces while it has no nearer one."""
    height, width, _ = frame.shape
    smallest, found = config.smallest_face(height, width, SMALLEST_FACE), list[Candidate]()
    tiles = all_tiles(height, width, smallest)
    max_rejected = _MAX_REJECTED_PROPOSALS + len(tiles)
    for proposals in _ever_weaker_proposals(proposer, frame, tiles):
        found += confirm(cascade, frame, proposals, (), max_rejected)
        if sure := [fit.seen for fit, score in found if score > cascade.thresholds.confirm_slowly]:
            break
    if not (config.min_face or any(region.is_wider_than(smallest) for region in sure)):
        distant = ranked_proposals(proposer, frame, distant_tiles(height, width, smallest))
        found += confirm(cascade, frame, distant, sure, max_rejected)
    # Each round may have found the same place, and the larger fit is not always the face.
    return [
        each
        for each in found
        if each.score > cascade.thresholds.confirm_slowly or not any(map(each.fit.seen.overlaps, sure))
    ]


def _ever_weaker_proposals(
    proposer: Proposer, frame: NDArray[np.uint8], tiles: list[Tile]
) -> Iterator[list[Proposal]]:
    proposals = ranked_proposals(proposer, frame, tiles + between_octaves(tiles, 1 / 2))
    yield [each for each in proposals if each.bonus > _WEAK_BONUS]
    yield [each for each in proposals if each.bonus <= _WEAK_BONUS]
    retried = ranked_proposals(
        proposer, frame, between_octaves(tiles, 1 / 4) + between_octaves(tiles, -1 / 4)
    )
    yield [each._replace(bonus=each.bonus - _RETRY_PENALTY) for each in retried]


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
