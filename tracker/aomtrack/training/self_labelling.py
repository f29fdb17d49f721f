"""Labelling photos with a draft of the model, so that the next draft learns from them too."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.morphable import MorphableHead
from aomtrack.detection.network import NetworkProposer
from aomtrack.detection.proposals import all_tiles, ranked_proposals
from aomtrack.fitting import cascade_for
from aomtrack.fitting.refinement import Refiner
from aomtrack.landmarks import POINT_COUNT, as_complex, as_points
from aomtrack.model.model import Model
from aomtrack.training.completion import fit_heads
from aomtrack.training.examples import (
    COMPLETED_WEIGHT,
    Convention,
    Example,
    facing_camera,
    read_grey,
    reduced,
)
from aomtrack.training.parallel import each

_LEAST_PROPOSAL, _PROPOSALS = -7.0, 5  # Each photo is known to show a face, so weak proposals are tried.
_FACES_ACROSS = 5  # The face is at least this share of the photo's shorter side.
_LEAST_LOGIT = 1.0
_CENTRED_RADII = (0.19, 0.27)  # Of the photo's shorter side.


def label_photos(model: Model, photos: Sequence[Path]) -> NDArray[np.float64]:
    """(n, 68, 3): the x, y and visibility of each photo's clearest large face, or NaN if it has none."""
    assert model.detector
    proposer, cascade, refiner = (
        NetworkProposer(model.detector, _LEAST_PROPOSAL),
        cascade_for(model),
        Refiner(model),
    )

    frontal = model.detector.starts[len(model.detector.starts) // 2]

    def label(index: int) -> NDArray[np.float64]:
        frame = read_grey(photos[index])
        height, width, _ = frame.shape
        tiles = all_tiles(height, width, min(height, width) / _FACES_ACROSS)
        starts = [proposal.start for proposal in ranked_proposals(proposer, frame, tiles)[:_PROPOSALS]]
        # Most photos of one face are upright and centred, which finds some that the draft detector misses.
        starts += [
            complex(width, height) / 2 + min(height, width) * share * frontal for share in _CENTRED_RADII
        ]
        best = max((cascade.fit(frame, start) for start in starts), key=lambda fit: fit.logit)
        if best.logit > _LEAST_LOGIT - 2 and (fit := refiner.refine(frame, best)).logit > _LEAST_LOGIT:
            return np.column_stack([as_points(fit.shape), fit.visibility])
        return np.full((POINT_COUNT, 3), np.nan)

    return np.array(each(label, len(photos)))


def model_labelled_examples(
    photos: Sequence[Path], labels: NDArray[np.float64], head: MorphableHead
) -> list[Example]:
    if not len(found := np.flatnonzero(np.isfinite(labels).all(axis=(1, 2)))):
        return []
    yaws = fit_heads(head, labels[found, :, :2]).yaws

    def load(index: int) -> Example:
        points, yaw = labels[found[index]], yaws[index]
        weights = np.maximum(facing_camera(yaw), np.float32(COMPLETED_WEIGHT))
        # A point off the frame reads as hidden, but a copy may show what lies there.
        frame, visibility = read_grey(photos[found[index]]), np.where(points[:, 2] > 0, points[:, 2], np.nan)
        shape = as_complex(points[:, :2])
        return reduced(
            Example(frame, shape, weights, visibility.astype(np.float32), yaw, Convention.MODEL_LABELLED)
        )

    return each(load, len(found))
