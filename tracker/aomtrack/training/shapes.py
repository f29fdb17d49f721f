"""Learning the shape model."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay

from aomtrack.landmarks import LEFT_EYE_CORNER, POINT_COUNT, RIGHT_EYE_CORNER, as_points
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

MODES = 80


def triangulate(vertices: NDArray[np.complex128]) -> NDArray[np.int32]:
    """Delaunay triangles, each with a positive signed area."""
    return np.ascontiguousarray(Delaunay(as_points(vertices)).simplices, np.int32)


def learn_shape_model(shapes: NDArray[np.complex128]) -> ShapeModel:
    """Procrustes alignment of (n, 68) complex shapes, and then PCA."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    unit = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    # In the plane, the Procrustes mean is the leading eigenvector of Σ z·zᴴ.
    mean = np.linalg.eigh(unit.T @ unit.conj())[1][:, -1] * np.sqrt(POINT_COUNT)
    mean = mean * np.exp(-1j * np.angle(mean[RIGHT_EYE_CORNER] - mean[LEFT_EYE_CORNER]))
    aligned = centred / (centred @ mean.conj() / POINT_COUNT)[:, None]

    ones = np.ones(POINT_COUNT)
    similarity = as_points(np.array([mean, 1j * mean, ones, 1j * ones])).reshape(SIMILARITY_MODES, -1)
    similarity = similarity / np.sqrt(POINT_COUNT)
    offsets = as_points(aligned - mean).reshape(len(shapes), -1)
    # Pushing similarity below zero keeps it out of the modes, however few shapes there are.
    variances, vectors = np.linalg.eigh(offsets.T @ offsets / len(shapes) - similarity.T @ similarity)
    kept = slice(None, -1 - (MODES - SIMILARITY_MODES), -1)
    basis = np.vstack([similarity, vectors.T[kept]]).reshape(MODES, POINT_COUNT, 2)
    deviations = np.r_[np.zeros(SIMILARITY_MODES), np.sqrt(np.maximum(variances[kept], 1e-8))]
    return ShapeModel(as_points(mean), basis, deviations, triangulate(mean))
