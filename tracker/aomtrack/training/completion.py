"""Fitting the 3D morphable head to labels, which gives each face a pose and fills in its missing points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from aomtrack import landmarks
from aomtrack.analysis.morphable import POINT_PRECISIONS, MorphableHead, jacobian, shipped_head
from aomtrack.landmarks import MIRROR, POINT_COUNT, Points
from aomtrack.model.head import Head

Array = NDArray[np.float64]

ADULT_PUPIL_DISTANCE_MM = 63.0
_STIFFNESS = (30, 10, 10, 3, 1, 1, 1, 1)  # Of the prior in each iteration: the pose settles first.
_PROFILE_YAW, _PROFILE_NOISE = np.radians([82, 2.5])
_RESIDUAL_REACH_MM = 20.0
_SIDES = [*landmarks.LEFT_BROW, *landmarks.LEFT_EYE], [*landmarks.RIGHT_BROW, *landmarks.RIGHT_EYE]
_CHUNK = 512
_FACES_FOR_OFFSETS = 1024


class HeadFits(NamedTuple):
    """In weak perspective: a point X of face n is seen at scale·(R·X)[:2] + shift."""

    rotations: Array
    """(n, 3, 3)"""
    scales: Array
    """(n,) pixels per mm."""
    shifts: Array
    """(n, 2)"""
    points: Array
    """(n, 68, 3) mm in the head's axes, with the far jaw on the silhouette."""

    @property
    def yaws(self) -> Array:
        """Radians towards the image's left, whatever the roll."""
        return np.arctan2(-self.rotations[:, 2, 0], np.hypot(*self.rotations[:, 2, 1:].T))

    @property
    def axes(self) -> NDArray[np.complex128]:
        """Each face's scale and roll as a complex number, in pixels per mm."""
        down = self.rotations[:, 0, 1] + 1j * self.rotations[:, 1, 1]
        return self.scales * -1j * down / abs(down)

    def projected(self) -> Points:
        turned = self.points @ self.rotations[:, :2].swapaxes(1, 2)
        return self.scales[:, None, None] * turned + self.shifts[:, None]


def adapt_head(labels: Points) -> MorphableHead:
    """The shipped head, with its landmarks moved to where these (n, 68, 2) labels put them on average."""
    head, labels = shipped_head(), labels[:: -(-len(labels) // _FACES_FOR_OFFSETS)]
    for _ in range(3):
        fits = fit_heads(head, labels)
        residuals, views = (labels - fits.projected()) / fits.scales[:, None, None], fits.rotations[:, :2]
        known = np.isfinite(residuals[..., 0])
        normal = np.einsum("np,nab->pab", known, views.swapaxes(1, 2) @ views) + 5 * np.eye(3)
        offsets = np.linalg.solve(normal, (np.nan_to_num(residuals) @ views).sum(axis=0)[..., None])[..., 0]
        head = head.with_offsets((offsets + offsets[MIRROR] * (-1, 1, 1)) / 2)
    return head


def rigid_head(head: MorphableHead) -> Head:
    """The mean face's landmarks, at an average adult's size."""
    points = head.mean[:POINT_COUNT].astype(np.float64)
    points = (points + points[MIRROR] * (-1, 1, 1)) / 2
    pupils = points[landmarks.RIGHT_EYE].mean(axis=0) - points[landmarks.LEFT_EYE].mean(axis=0)
    return Head((points - points.mean(axis=0)) * ADULT_PUPIL_DISTANCE_MM / np.linalg.norm(pupils))


def completed(labels: Points, fits: HeadFits) -> Points:
    """`labels` with each NaN replaced by the head's point, moved as the labels near it lie from theirs."""
    projected, known = fits.projected(), np.isfinite(labels[..., :1])
    gaps = np.linalg.norm(projected[:, :, None] - projected[:, None], axis=-1) / fits.scales[:, None, None]
    weights = np.exp(-0.5 * (gaps / _RESIDUAL_REACH_MM) ** 2)
    spread = weights @ np.nan_to_num(labels - projected) / (weights @ known + 0.1)
    return np.where(known, labels, projected + spread)


def fit_heads(head: MorphableHead, labels: Points) -> HeadFits:
    """Gauss-Newton on (n, 68, 2) labels, with NaN where there is none."""
    chunks = (_fit(head, labels[first : first + _CHUNK]) for first in range(0, len(labels), _CHUNK))
    return HeadFits(*map(np.concatenate, zip(*chunks, strict=True)))


def _fit(head: MorphableHead, labels: Points) -> HeadFits:
    known, count, modes = np.isfinite(labels[..., 0]), len(labels), head.modes.transpose(1, 2, 0)
    # One side alone makes a face read too frontal. That the other has no labels says that it is hidden.
    left_seen, right_seen = (known[:, side].any(axis=1) for side in _SIDES)
    profile = right_seen.astype(float) - left_seen
    weights = known * POINT_PRECISIONS
    fits, coefficients = _start(head, labels, profile * _PROFILE_YAW), np.zeros((count, modes.shape[2]))
    for stiffness in (*_STIFFNESS, None):
        vertices = head.mean + np.tensordot(coefficients, head.modes, 1)
        chosen = head.silhouette(vertices, fits.yaws)
        fits = fits._replace(points=np.take_along_axis(vertices, chosen[..., None], 1))
        if stiffness is None:
            break
        errors = (labels - fits.projected()) / fits.scales[:, None, None]
        design = jacobian(fits.rotations, fits.points, modes[chosen], weights)
        residuals = (np.nan_to_num(errors) * weights[..., None]).reshape(count, -1, 1)
        precision = np.pad(np.full(coefficients.shape, float(stiffness)), ((0, 0), (6, 0))) + 1e-6
        away = np.pad(coefficients, ((0, 0), (6, 0)))
        precision[:, 3:5] += abs(profile)[:, None] / _PROFILE_NOISE**2
        away[:, 4] = profile * fits.rotations[:, 2, 1]  # Nor does one side tell how far the other is raised.
        away[:, 3] = np.arctan2(-fits.rotations[:, 2, 0], fits.rotations[:, 2, 2]) - profile * _PROFILE_YAW
        hessian = design.swapaxes(1, 2) @ design + precision[:, None] * np.eye(design.shape[2])
        step = np.linalg.solve(hessian, design.swapaxes(1, 2) @ residuals - (precision * away)[..., None])[
            ..., 0
        ]
        coefficients = coefficients + step[:, 6:]
        fits = fits._replace(
            rotations=fits.rotations @ Rotation.from_rotvec(step[:, 2:5].clip(-0.5, 0.5)).as_matrix(),
            scales=fits.scales * np.exp(step[:, 5].clip(-0.3, 0.3)),
            shifts=fits.shifts + step[:, :2] * fits.scales[:, None],
        )
    return fits


def _start(head: MorphableHead, labels: Points, yaws: Array) -> HeadFits:
    """The mean head at these yaws, placed by the best 2D similarity."""
    turns = Rotation.from_rotvec(np.outer(yaws, (0, 1, 0))).as_matrix()
    seen = landmarks.as_complex(labels)
    flat = landmarks.as_complex(head.mean[:POINT_COUNT] @ turns[:, :2].swapaxes(1, 2)) + 0 * seen
    centred, centre = flat - np.nanmean(flat, axis=1, keepdims=True), np.nanmean(flat, axis=1)
    axes = np.nansum(seen * centred.conj(), axis=1) / np.nansum(abs(centred) ** 2, axis=1)
    rolls = Rotation.from_rotvec(np.outer(np.angle(axes), (0, 0, 1))).as_matrix()
    shifts = landmarks.as_points(np.nanmean(seen, axis=1) - axes * centre)
    return HeadFits(rolls @ turns, abs(axes), shifts, np.empty((len(labels), POINT_COUNT, 3)))
