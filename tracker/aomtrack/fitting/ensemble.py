"""Fitting many pictures of one face together, by rank minimisation: the second paper."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from aomtrack.fitting import cascade_for
from aomtrack.fitting.admm import Problem, Solution, solve
from aomtrack.fitting.inspection import checked_shape
from aomtrack.frames import checked_frame, face_crop
from aomtrack.kernels.grid import sample_face
from aomtrack.kernels.linearisation import jacobian
from aomtrack.kernels.pyramid import CropPyramid
from aomtrack.kernels.shapes import Shape, nearest_view
from aomtrack.landmarks import POINT_COUNT, Points, as_complex, as_points
from aomtrack.model.model import Model


class Form(NamedTuple):
    """The settings of the one solver."""

    generic_basis: bool
    """Whether the low-rank part must lie in the generic appearance model, as in the paper."""
    shape_weight: float
    """λ₁, in units of 1/√V."""
    anchor: float
    """The weight that holds each shape to its start."""
    parameters: int
    linearisations: int
    iterations: int = 20


_PAPER = Form(generic_basis=True, shape_weight=1, anchor=0, parameters=24, linearisations=6)
FORMS = {
    "anchored": Form(generic_basis=False, shape_weight=1, anchor=1, parameters=48, linearisations=3),
    "paper": _PAPER,
    "appearance-only": _PAPER._replace(shape_weight=0),
}


class Ensemble(NamedTuple):
    """The fields are (images, height, width) in the reference frame, and aligned ≈ low_rank + sparse."""

    points: Points
    """(images, 68, 2)"""
    appearance_rank: int
    shape_rank: int
    errors: NDArray[np.float64]
    """(images,) ‖E‖₁ of each image as a share of its features' own: high under a hand or on a bad fit."""
    mask: NDArray[np.bool_]
    """(height, width)"""
    grey: NDArray[np.float32]
    aligned: NDArray[np.complex64]
    """Orientations as cos + i·sin, scaled to a mean squared size of 1."""
    low_rank: NDArray[np.complex64]
    sparse: NDArray[np.complex64]


class FaceCrop(NamedTuple):
    """All that is kept of a picture."""

    pyramid: CropPyramid
    shape: Shape

    @classmethod
    def of(cls, image: NDArray[np.uint8], points: ArrayLike) -> "FaceCrop":
        shape = checked_shape(points)
        return cls(face_crop(checked_frame(image), shape), shape)


class Round(NamedTuple):
    """One turn of the outer loop."""

    shapes: NDArray[np.complex128]
    """(images, 68), after its step."""
    solution: Solution


class Aligner:
    """The ensemble is in the view that most of the faces are in. A face in another view keeps its start.

    `level` chooses among that view's appearance models, which go from coarse to fine.
    """

    def __init__(self, crops: Sequence[FaceCrop], model: Model, form: Form, level: int = -1) -> None:
        views = np.array([nearest_view(cascade_for(model).view_means, crop.shape, 0) for crop in crops])
        view = int(np.bincount(views).argmax())
        self._crops, self._form, self._in_view = crops, form, views == view
        self._shape, appearance = model.views[view].shape, model.views[view].appearances[level]
        self._frame, self._grid, self._modes = appearance.frame, appearance.grid(), self._shape.packed()
        self._basis = basis = appearance.components.astype(np.float32) if form.generic_basis else None
        self._average = 0 if basis is None else basis[0] * float(appearance.variances[0]) ** 0.5  # A₀

    def rounds(self) -> Iterator[Round]:
        """The outer loop: sample every face, linearise about their mean, solve, and move the shapes."""
        form, shape, count = self._form, self._shape, self._form.parameters
        moves = as_complex(shape.basis[:count])
        stencil, warp_jacobian = self._frame.stencil(), self._frame.warp_jacobian(moves)
        shapes = starts = np.array([crop.shape for crop in self._crops])
        for _ in range(form.linearisations):
            features, axes = self._sample(shapes)[1], shape.placement(shapes)[1]
            parameters = shape.parameters(shapes)[:, :count]
            problem = Problem(
                features - self._average,
                jacobian(stencil, warp_jacobian, features.mean(axis=0)),
                self._basis,
                parameters,
                parameters + shape.project((starts - shapes) / axes)[:, :count],
                form.shape_weight / POINT_COUNT**0.5,
                1 / (2 * self._grid.pixel_count) ** 0.5,
                form.anchor,
            )
            with threadpool_limits(1):  # The products are small: more threads only fight a tracker for cores.
                solution = solve(problem, form.iterations)
            shapes = shapes + axes * (solution.steps @ moves) * self._in_view[:, None]
            yield Round(shapes, solution)

    def run(self) -> Ensemble:
        shapes, solution = deque(self.rounds(), maxlen=1).pop()
        (grey, features), mask = self._sample(shapes), self._frame.mask()
        errors = abs(solution.sparse).sum(axis=1) / np.maximum(abs(features).sum(axis=1), 1e-6)
        aligned, low_rank, sparse = (
            self._frame.to_field(part * self._grid.pixel_count**0.5)
            for part in (features, solution.low_rank + self._average, solution.sparse)
        )
        return Ensemble(
            as_points(shapes),
            solution.appearance_rank,
            solution.shape_rank,
            errors.astype(np.float64),
            mask,
            np.nan_to_num(grey) * mask,
            aligned,
            low_rank,
            sparse,
        )

    def _sample(self, shapes: NDArray[np.complex128]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        pairs = zip(self._crops, shapes, strict=True)
        faces = [sample_face(crop.pyramid, self._modes, self._grid, at) for crop, at in pairs]
        return np.array([grey for grey, _ in faces]), np.array([features for _, features in faces])


def align(crops: Sequence[FaceCrop], model: Model, form: Form) -> Ensemble:
    return Aligner(crops, model, form).run()
