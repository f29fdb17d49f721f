"""Fitting the morphable head's identity and expression to a face whose pose is known."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack import landmarks
from aomtrack.analysis.morphable import (
    EXPRESSION_DEVIATION,
    IDENTITY_MODES,
    POINT_PRECISIONS,
    POSE_UNKNOWNS,
    Array,
    MorphableHead,
    jacobian,
    shipped_head,
)
from aomtrack.landmarks import POINT_COUNT, Points
from aomtrack.model.head import Head
from aomtrack.pose import AssumedCamera, Camera, Pose

_HIDDEN_WEIGHT = 0.3
_PERSPECTIVE_DEVIATION = 1.0  # Through a lens that is a guess, as a share of the perspective that it gives.
_IDENTITY = np.arange(IDENTITY_MODES) + POSE_UNKNOWNS
# Lids and lips move by only a few times a label's noise, so the prior would keep them from closing.
_FINE = np.isin(range(POINT_COUNT), [*landmarks.LEFT_EYE, *landmarks.RIGHT_EYE, *landmarks.INNER_LIPS])
_EXPRESSION_GAINS = np.where(_FINE, 3.0, 1.5)


class Observation(NamedTuple):
    points: Points
    visibility: NDArray[np.float32]
    camera: Camera
    pose: Pose


class AdaptedHead(NamedTuple):
    """The shipped morphable head, in the axes of one face model's rigid head and with its landmarks."""

    morphable: MorphableHead
    placement: Array
    """(3, 4), from the shipped head's axes."""
    depth_gains: NDArray[np.float32]
    """(68, 136): how far back an expression takes each point, given how it moves them all in X and Y."""


def adapted_to(head: Head) -> AdaptedHead:
    return _adapted(head.points.tobytes())


@functools.lru_cache(maxsize=8)
def _adapted(content: bytes) -> AdaptedHead:
    points, shipped = np.frombuffer(content).reshape(POINT_COUNT, 3), shipped_head()
    placement = similarity(shipped.mean[:POINT_COUNT], points)
    mean, modes = transformed(shipped.mean, placement), shipped.modes @ placement[:, :3].T
    head = MorphableHead(mean.astype(np.float32), modes.astype(np.float32))
    precisions = POINT_PRECISIONS * np.isin(range(POINT_COUNT), [*range(6), *range(11, 17)], invert=True)
    expressions = modes[IDENTITY_MODES:, :POINT_COUNT]
    seen = (expressions[..., :2] * precisions[:, None]).reshape(len(expressions), -1)
    coefficients = np.linalg.solve(seen @ seen.T + np.eye(len(seen)), seen * precisions.repeat(2))
    gains = (expressions[..., 2].T @ coefficients).astype(np.float32)
    return AdaptedHead(head.with_offsets(points - mean[:POINT_COUNT]), placement, gains)


def similarity(source: NDArray[np.floating], target: Array) -> Array:
    """(3, 4): the rotation, scale and shift that take one head's points nearest to another's."""
    centre, target_centre = source.mean(axis=0), target.mean(axis=0)
    left, values, right = np.linalg.svd((target - target_centre).T @ (source - centre))
    linear = left @ right * values.sum() / ((source - centre) ** 2).sum()
    return np.column_stack([linear, target_centre - linear @ centre])


def transformed(points: NDArray[np.floating], matrix: Array) -> Array:
    return points @ matrix[:, :3].T + matrix[:, 3]


def identity_evidence(head: MorphableHead, seen: Observation) -> Array:
    """(modes, modes + 1): one view's normal equations for the identity, whatever its pose and expression.

    A guessed lens is an unknown too, or everyone who is seen through a longer one would get a wider head.
    """
    system = np.column_stack(_linearise(head, head.mean, seen, POINT_PRECISIONS))
    # In blocks too small for BLAS to start threads, which stall for many frames on a busy computer.
    blocks = system.reshape(8, -1, system.shape[1])
    normal = (blocks.swapaxes(1, 2).copy() @ blocks).sum(axis=0)
    others = np.delete(np.arange(len(normal) - 1), _IDENTITY)
    prior = np.diag(np.where(others < POSE_UNKNOWNS, 1e-6, 1))
    kept, crossed = normal[:, [*_IDENTITY, -1]], normal[_IDENTITY][:, others]
    return kept[_IDENTITY] - crossed @ np.linalg.solve(normal[others][:, others] + prior, kept[others])


def fit_expression(head: MorphableHead, vertices: Array, seen: Observation) -> Array:
    """The expression's coefficients, for a person whose `vertices` at rest are known."""
    from scipy.optimize import nnls  # A slow import, which only a mesh needs.

    design, residuals = _linearise(head, vertices, seen, POINT_PRECISIONS * _EXPRESSION_GAINS)
    design = design[:, POSE_UNKNOWNS + IDENTITY_MODES : -1]
    prior = np.eye(design.shape[1])
    coefficients, _ = nnls(np.vstack([design, prior]), np.pad(residuals, (0, len(prior))), maxiter=1000)
    return np.minimum(coefficients, 1 / EXPRESSION_DEVIATION)


def _linearise(
    head: MorphableHead, vertices: NDArray[np.floating], seen: Observation, precisions: Array
) -> tuple[Array, Array]:
    """The weighted Jacobian and residuals, in mm across the line of sight. The lens has the last column."""
    sight = seen.pose.line_of_sight()
    rotation, camera = sight.T @ seen.pose.rotation, seen.camera
    yaw = np.arctan2(-rotation[2, :1], np.hypot(*rotation[2, 1:]))
    (chosen,) = head.silhouette(vertices[None], yaw)
    points = vertices[chosen].astype(np.float64)
    placed = seen.pose.apply(points) @ sight
    rays = np.column_stack([seen.points - camera[1:], np.full(POINT_COUNT, camera.focal)]) @ sight
    weights = precisions * np.maximum(seen.visibility, _HIDDEN_WEIGHT)
    residuals = (rays[:, :2] / rays[:, 2:] * placed[:, 2:] - placed[:, :2]) * weights[:, None]
    modes = head.modes[:, chosen].transpose(1, 2, 0)
    design = jacobian(rotation[None], points[None], modes[None], weights[None])[0]
    perspective = placed[:, :2] * (placed[:, 2:] / placed[:, 2].mean() - 1) * weights[:, None]
    doubt = _PERSPECTIVE_DEVIATION if isinstance(camera, AssumedCamera) else 0
    return np.column_stack([design, doubt * perspective.ravel()]), residuals.ravel()
