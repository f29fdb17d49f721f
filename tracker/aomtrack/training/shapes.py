"""Learning the shape model."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay

from aomtrack.landmarks import POINT_COUNT, as_points, roll_of
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

MODES = 80
_GAUGE_RIDGE = 1.0  # It spreads the placement over all the points, so that no point's error sways it.


def triangulate(vertices: NDArray[np.complex128]) -> NDArray[np.int32]:
    """Delaunay triangles, each with a positive signed area."""
    return np.ascontiguousarray(Delaunay(as_points(vertices)).simplices, np.int32)


def learn_shape_model(shapes: NDArray[np.complex128]) -> ShapeModel:
    """Procrustes alignment of (n, 68) complex shapes, and then PCA. The mean's chin is straight down."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    # In the plane, the Procrustes mean is the leading eigenvector of Σ z·zᴴ.
    mean = np.linalg.eigh(unit.T @ unit.conj())[1][:, -1] * np.sqrt(POINT_COUNT)
    mean = mean / roll_of(mean)
    return _principal_modes(centred, mean, mean)


def learn_all_pose_model(shapes: NDArray[np.complex128], axes: NDArray[np.complex128]) -> ShapeModel:
    """A model whose placement follows `axes`, each head's true scale and roll, at every yaw.

    Procrustes alignment would shrink a profile to six tenths, and roll it.
    """
    upright = (shapes - shapes.mean(axis=1, keepdims=True)) / axes[:, None]
    upright /= np.median(upright.std(axis=1))
    moments = upright.T @ upright.conj() / len(shapes) + _GAUGE_RIDGE * np.eye(POINT_COUNT)
    gauge = np.linalg.solve(moments, upright.mean(axis=0))
    return _principal_modes(upright, (upright / (upright @ gauge.conj())[:, None]).mean(axis=0), gauge)


def _principal_modes(
    centred: NDArray[np.complex128], mean: NDArray[np.complex128], gauge: NDArray[np.complex128]
) -> ShapeModel:
    """PCA of the shapes, each scaled and turned until it has the mean's product with `gauge`."""
    aligned = centred * (np.vdot(gauge, mean) / (centred @ gauge.conj()))[:, None]
    ones = np.ones(POINT_COUNT)
    similarity = as_points(np.array([gauge, 1j * gauge, ones, 1j * ones])).reshape(SIMILARITY_MODES, -1)
    similarity = similarity / np.linalg.norm(similarity, axis=1, keepdims=True)
    offsets = as_points(aligned - mean).reshape(len(centred), -1)
    # Pushing similarity below zero keeps it out of the modes, however few shapes there are.
    variances, vectors = np.linalg.eigh(offsets.T @ offsets / len(centred) - similarity.T @ similarity)
    kept = slice(None, -1 - (MODES - SIMILARITY_MODES), -1)
    basis = np.vstack([similarity, vectors.T[kept]]).reshape(MODES, POINT_COUNT, 2)
    deviations = np.r_[np.zeros(SIMILARITY_MODES), np.sqrt(np.maximum(variances[kept], 1e-8))]
    return ShapeModel(as_points(mean), basis, deviations, triangulate(mean))
