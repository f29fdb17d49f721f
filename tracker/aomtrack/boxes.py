"""Fitting faces in boxes from the caller's own detector."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.detection.proposals import FACE_WIDTH, Proposal, Proposer, Region, Tile
from aomtrack.errors import AomtrackError
from aomtrack.fitting import cascade_for
from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.confirmation import settle
from aomtrack.fitting.protocol import Fitter, ScoredFit
from aomtrack.fitting.refinement import Refiner
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import as_complex
from aomtrack.limits import MAX_BOXES, MAX_FRAME_SIDE
from aomtrack.model.model import Model

_BONUS = 4.0  # In logits: the caller's word counts as a confident detection.
_MAX_DETECTIONS = 2  # In one box.
_MAX_SIZE_RATIO = 2.0  # Between a box and its face.


def fit_boxes(
    model: Model,
    proposer: Proposer,
    fitter: Fitter,
    frame: NDArray[np.uint8],
    boxes: ArrayLike,
    max_faces: int | None,
) -> dict[int, ScoredFit]:
    """The refined fit in each box that holds a face, by the box's index. Of too many, the largest win."""
    cascade, refiner, mean = cascade_for(model), Refiner(model), as_complex(model.cascade.shape.mean)
    fits: dict[int, ScoredFit] = {}
    for number, region in sorted(enumerate(_regions(boxes)), key=lambda pair: -pair[1].radius):
        if len(fits) != max_faces and (rough := _fit_in_region(cascade, proposer, frame, mean, region)):
            fit = refiner.refine(frame, rough)
            fits[number] = fit if fitter is cascade else fitter.follow(frame, fit.shape, 0j, fit.view)
    return dict(sorted(fits.items()))


def _regions(boxes: ArrayLike) -> list[Region]:
    """The region of each (left, top, right, bottom), or an AomtrackError that names the bad one."""
    try:
        corners = np.asarray(boxes, np.float64)
    except (TypeError, ValueError):
        corners = np.zeros(1)
    if corners.shape != (0,) and corners.shape[1:] != (4,):
        raise AomtrackError("The boxes must be a list of (left, top, right, bottom), in pixels.")
    if len(corners) > MAX_BOXES:
        raise AomtrackError(f"{len(corners):,} boxes are too many: the limit is {MAX_BOXES:,}.")
    regions = []
    for number, box in enumerate(corners.tolist()):
        left, top, right, bottom = box
        if not all(abs(edge) <= 2 * MAX_FRAME_SIDE for edge in box):
            raise AomtrackError(
                f"Box {number} is {box}: an edge must be within ±{2 * MAX_FRAME_SIDE} pixels."
            )
        if min(right - left, bottom - top) <= 1:
            raise AomtrackError(
                f"Box {number} is {box}, which is not (left, top, right, bottom) of a face in pixels."
            )
        side = ((right - left) * (bottom - top)) ** 0.5
        regions.append(Region(complex(left + right, top + bottom) / 2, side / FACE_WIDTH))
    return regions


def _fit_in_region(
    cascade: CascadeFitter, proposer: Proposer, frame: NDArray[np.uint8], mean: Shape, region: Region
) -> ScoredFit | None:
    """The best verified fit in a box's region. A box has no roll or yaw, so the detector is asked too."""
    detected = [each for each in proposer.propose(frame, Tile.around(region)) if _fills(each.region, region)]
    detected.sort(key=lambda proposal: -proposal.logit)
    upright = Proposal(region.centre + region.radius * (mean - mean.mean()) / mean.std(), region, 0)
    proposals = [each._replace(bonus=_BONUS) for each in (upright, *detected[:_MAX_DETECTIONS])]
    candidates = [settle(cascade, frame, proposal) for proposal in proposals]
    inside = [each for each in candidates if each and _fills(each.fit.region, region)]
    return max(inside, key=lambda candidate: candidate.score).fit if inside else None


def _fills(face: Region, box: Region) -> bool:
    return face.overlaps(box) and 1 / _MAX_SIZE_RATIO < face.radius / box.radius < _MAX_SIZE_RATIO
