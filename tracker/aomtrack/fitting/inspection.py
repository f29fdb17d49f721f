"""One fit laid open: every iteration, and the face as the appearance model sees it."""

import functools
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from aomtrack.convergence import Convergence
from aomtrack.errors import AomtrackError
from aomtrack.fitting import cascade_for, fitter_for
from aomtrack.frames import checked_frame, face_crop
from aomtrack.kernels.grid import sample_face
from aomtrack.kernels.shapes import Shape, ShapeBasis, nearest_view
from aomtrack.landmarks import POINT_COUNT, Points, as_complex, as_points
from aomtrack.model.file import ModelLike, load_model
from aomtrack.model.model import Model
from aomtrack.model.reference import Grid
from aomtrack.sources.given import ImageLike, frame_from

_AGREEMENT_REACH = 0.09  # In rms. Single pixels agree or not by chance; neighbourhoods do not (equation 7).


class Appearance(NamedTuple):
    """(height, width) images in the reference frame, zero outside `mask`."""

    mask: NDArray[np.bool_]
    grey: NDArray[np.float32]
    """The shape-free face, 0 to 255."""
    orientation: NDArray[np.complex64]
    """z, as cos + i·sin, scaled to a mean squared size of 1."""
    reconstruction: NDArray[np.complex64]
    """Φ_Z Φ_Zᵀz, on the same scale."""
    agreement: NDArray[np.float32]
    """The local correlation of the two, from -1 to 1. It is near 0 over an outlier such as a hand."""


class Fit(NamedTuple):
    convergence: Convergence
    appearance: Appearance

    @property
    def shapes(self) -> Points:
        """(steps + 1, 68, 2): the start, and then the shape after each stage and each iteration."""
        return as_points(self.convergence.shapes)

    @property
    def points(self) -> Points:
        return self.shapes[-1]


def fit(image: ImageLike, start: ArrayLike, *, fitter: str = "cascade", model: ModelLike = None) -> Fit:
    """Fit once from the (68, 2) points `start`, with no detector, and keep everything."""
    frame, loaded, shape = frame_from(image), load_model(model), checked_shape(start)
    convergence = fitter_for(fitter, loaded).fit(frame, shape).convergence
    return Fit(convergence, inspect(frame, as_points(convergence.shapes[-1]), loaded))


def inspect(image: NDArray[np.uint8], points: ArrayLike, model: ModelLike = None) -> Appearance:
    """The face at `points`, as the nearest view's finest appearance model sees and reconstructs it."""
    loaded, shape = load_model(model), checked_shape(points)
    view = nearest_view(cascade_for(loaded).view_means, shape, -1)
    frame, (modes, grid, components) = loaded.views[view].appearances[-1].frame, _prepared(loaded, view)
    grey, features = sample_face(face_crop(checked_frame(image), shape), modes, grid, shape)
    seen, explained = frame.to_field(
        np.stack([features, components @ features @ components]) * grid.pixel_count**0.5
    )

    def local_product(first: NDArray[np.complex64], second: NDArray[np.complex64]) -> NDArray[np.float32]:
        return np.asarray(
            cv2.GaussianBlur((first * second.conj()).real, (0, 0), _AGREEMENT_REACH * grid.resolution)
        )

    mask = frame.mask()
    agreement = local_product(seen, explained) / np.sqrt(
        local_product(seen, seen) * local_product(explained, explained) + 1e-6
    )
    return Appearance(
        mask, np.nan_to_num(grey) * mask, seen, explained, (agreement * mask).astype(np.float32)
    )


def checked_shape(points: ArrayLike) -> Shape:
    """A caller's (68, 2) points as the kernels take them, or an error that says what is wrong."""
    try:
        array = np.array(points, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise AomtrackError(f"A shape must be ({POINT_COUNT}, 2) numbers, such as `face.points`.") from error
    if array.shape != (POINT_COUNT, 2):
        raise AomtrackError(f"A shape must be ({POINT_COUNT}, 2) points, not {array.shape}.")
    if not np.isfinite(array).all() or not 1e-3 < np.ptp(array, axis=0).max() < 1e9:
        raise AomtrackError(
            "A shape's points must be finite, and neither all in one place nor endlessly far apart."
        )
    return as_complex(array)


@functools.lru_cache(maxsize=16)
def _prepared(model: Model, view: int) -> tuple[ShapeBasis, Grid, NDArray[np.float32]]:
    shape, (*_, appearance), _ = model.views[view]
    return shape.packed(), appearance.frame.grid(), appearance.components.astype(np.float32)
