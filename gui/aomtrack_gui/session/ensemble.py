"""The second paper, on close-ups of one face: misaligned on purpose, aligned together, and then split."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from aomtrack.landmarks import as_complex, as_points
from aomtrack.model.shape import SIMILARITY_MODES
from aomtrack_gui.session.covers import FACE_RADIUS, CloseUp, lay_hand
from aomtrack_gui.session.images import Image

if TYPE_CHECKING:
    from aomtrack.model.model import Model

FACE_COUNT = 15
ROUNDS, SPLIT_ITERATIONS = 8, 24
HANDS = {1: -1.2, 7: 0.1, 13: 1.2}
"""The pictures that get a hand, each with its phase."""
ENERGY = 0.9
_SHIFT, _TURN, _ZOOM = 0.2, 0.16, 0.06
"""The most that a start is out: in face radii, in radians, and as a share of its size.

From half as far again, the solver loses a face now and then.
"""
_GOLDEN_ANGLE = 2.4
_RADII_ACROSS = 3.3
_RANK_SIDE, _SPLIT_SIDE = 64, 160


class Alignment(NamedTuple):
    close_ups: list[Image]
    placements: NDArray[np.complex128]
    """(1 + rounds, faces, 2): where the solver takes each face to be, as an origin and an axis."""
    ranks: list[int]
    """Of the faces as they are placed, before the first round and after each."""


class Split(NamedTuple):
    """The pictures with a hand."""

    aligned: Image
    """(hands, side, side, 4)"""
    sparse: NDArray[np.int16]
    """(1 + iterations, hands, side, side, 3): E. What it leaves of a picture ends as the low-rank part."""


def most_alike(close_ups: Sequence[CloseUp]) -> list[CloseUp]:
    """Those nearest to the usual shape, in their order. The solver moves a face, and cannot turn the head."""
    shapes = np.array([as_complex(each.points) for each in close_ups])
    shapes -= shapes.mean(axis=1, keepdims=True)
    unlikeness = -abs(shapes @ shapes.mean(axis=0).conj())
    return [close_ups[index] for index in np.sort(unlikeness.argsort()[:FACE_COUNT])]


def placed(close_ups: Sequence[Image], placements: NDArray[np.complex128], side: int) -> Image:
    """(faces, side, side, 4): each picture, shifted, turned and scaled to put its face in the middle."""
    pictures = np.empty((len(close_ups), side, side, 4), np.uint8)
    for picture, close_up, (origin, axis) in zip(pictures, close_ups, placements, strict=True):
        step = axis * _RADII_ACROSS / side
        corner = origin - step * side * (0.5 + 0.54j)
        to_close_up = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(close_up, to_close_up, (side, side), picture, flags, cv2.BORDER_REPLICATE)
    return pictures


def rank_of(pictures: Image) -> int:
    """How many basis pictures it takes to rebuild the faces, with `ENERGY` of their contrast."""
    margin = len(pictures[0]) // 5  # The background does not move with the head.
    rows = pictures[:, margin:-margin, margin:-margin, 1].reshape(len(pictures), -1).astype(np.float32)
    energies = np.linalg.svd(rows - rows.mean(axis=1, keepdims=True), compute_uv=False) ** 2
    return int(np.searchsorted(energies.cumsum(), ENERGY * energies.sum())) + 1


def misalign_and_solve(close_ups: Sequence[CloseUp], model: "Model") -> tuple[Alignment, Split]:
    from aomtrack.fitting.ensemble import FORMS, Aligner, FaceCrop  # Brings in Numba.

    images = [each.bgra.copy() for each in close_ups]
    for number, phase in HANDS.items():
        lay_hand(images[number], phase)
    shapes = np.array([as_complex(each.points) for each in close_ups])
    middles, angles = shapes.mean(axis=1, keepdims=True), _GOLDEN_ANGLE * np.arange(len(images))[:, None]
    twists = np.exp(_ZOOM * np.cos(2 * angles) + 1j * _TURN * np.sin(3 * angles + 1))
    starts = (shapes - middles) * twists + middles + _SHIFT * FACE_RADIUS * np.exp(1j * angles)

    # Similarity alone, and on the coarsest level, which reaches furthest.
    form = FORMS["paper"]._replace(parameters=SIMILARITY_MODES, shape_weight=0, linearisations=ROUNDS)
    crops = [FaceCrop.of(image, as_points(start)) for image, start in zip(images, starts, strict=True)]
    course = np.array([starts, *(each.shapes for each in Aligner(crops, model, form, level=0).rounds())])
    placements = np.concatenate(model.shape.placement(course), axis=-1)
    with threadpool_limits(1):
        ranks = [rank_of(placed(images, each, _RANK_SIDE)) for each in placements]
        return Alignment(images, placements, ranks), _split(placed(images, placements[-1], _SPLIT_SIDE))


def _split(pictures: Image) -> Split:
    """The same ADMM on the pictures' colours, with nothing left to move."""
    from aomtrack.fitting.admm import Problem, iterate

    rows = pictures[..., :3].reshape(len(pictures), -1).astype(np.float32)
    fixed, hands = np.zeros((len(rows), 0), np.float32), list(HANDS)
    problem = Problem(rows, rows[:0], None, fixed, fixed, 0, rows.shape[1] ** -0.5, 0)
    course = [
        each.sparse[hands].astype(np.int16) for each in itertools.islice(iterate(problem), SPLIT_ITERATIONS)
    ]
    sparse = np.array([np.zeros_like(course[0]), *course])
    return Split(pictures[hands], sparse.reshape(len(sparse), len(hands), _SPLIT_SIDE, _SPLIT_SIDE, 3))
