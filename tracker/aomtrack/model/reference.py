"""The reference frame: the mean shape on a pixel grid, where every face looks the same shape."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import OUTLINE, POINT_COUNT
from aomtrack.model.checks import require, require_array, require_indices
from aomtrack.model.layout import LANES

RING = 1.2
"""A ring of extra vertices lies this far out along the outline, so that the jaw's edge is seen."""

VERTEX_COUNT = POINT_COUNT + len(OUTLINE)
_LARGEST_SIDE = 512


def with_ring(shapes: NDArray[np.complex128], reach: float = RING) -> NDArray[np.complex128]:
    """(..., 68) -> (..., 95) vertices. The map is linear, so it serves shape modes as well as shapes."""
    centres = shapes.mean(axis=-1, keepdims=True)
    return np.concatenate([shapes, centres + reach * (shapes[..., OUTLINE] - centres)], axis=-1)


class Grid(NamedTuple):
    """A reference frame as the kernels walk it."""

    density: float
    height: int
    width: int
    vertices: NDArray[np.complex128]
    triangles: NDArray[np.int32]
    spans: NDArray[np.int32]
    """(n, 4) in raster order: triangle, x, y and length."""
    runs: NDArray[np.int32]
    """(n, 2): the flat start and the length of each stretch of the mask."""
    pixel_count: int
    """The mask's pixels, K."""
    size: int
    """K padded to whole vectors. A feature vector holds `size` cosines and then `size` sines."""


class ReferenceFrame(NamedTuple):
    density: float
    """Pixels per rms."""
    vertices: NDArray[np.complex128]
    """(95,) the mean shape and its ring, in pixels."""
    triangles: NDArray[np.int32]
    owners: NDArray[np.int16]
    """(height, width): the triangle over each pixel, or -1."""

    def mask(self) -> NDArray[np.bool_]:
        """The pixels that have features: those with all four neighbours under the mesh."""
        covered = np.pad(self.owners >= 0, 1)
        return (
            covered[1:-1, 1:-1]
            & covered[:-2, 1:-1]
            & covered[2:, 1:-1]
            & covered[1:-1, :-2]
            & covered[1:-1, 2:]
        )

    def grid(self) -> Grid:
        height, width = self.owners.shape
        starts, lengths, owners = _stretches(self.owners)
        spans = np.stack([owners, starts % width, starts // width, lengths], axis=1)[owners >= 0]
        starts, lengths, inside = _stretches(self.mask())
        runs = np.stack([starts, lengths], axis=1)[inside]
        count = int(runs[:, 1].sum())
        size = -(-count // LANES) * LANES
        return Grid(
            self.density,
            height,
            width,
            self.vertices,
            self.triangles,
            spans.astype(np.int32),
            runs.astype(np.int32),
            count,
            size,
        )

    def to_field(self, features: NDArray[np.floating]) -> NDArray[np.complex64]:
        """(..., 2·size) feature vectors -> (..., height, width) images of cos + i·sin."""
        mask, (cosines, sines) = self.mask(), np.split(features, 2, axis=-1)
        field = np.zeros((*features.shape[:-1], *mask.shape), np.complex64)
        field[..., mask] = (cosines + 1j * sines)[..., : mask.sum()]
        return field

    def to_features(self, field: NDArray[np.complexfloating]) -> NDArray[np.float32]:
        """The inverse of `to_field`."""
        values = field[..., self.mask()]
        parts = np.stack([values.real, values.imag], axis=-2).astype(np.float32)
        padding = [(0, 0)] * (parts.ndim - 1) + [(0, -parts.shape[-1] % LANES)]
        return np.pad(parts, padding).reshape(*field.shape[:-2], -1)

    def warp_jacobian(self, basis: NDArray[np.complex128]) -> NDArray[np.complex64]:
        """∂W/∂p at p = 0: how far each of the (modes, 68) modes moves each mask pixel, (modes, K), in pixels."""
        y, x = np.nonzero(self.mask())
        corners = self.triangles[self.owners[y, x]]  # (K, 3)
        to_corners = self.vertices[corners] - (x + 1j * y)[:, None]
        opposite_areas = (np.roll(to_corners, -1, axis=1).conj() * np.roll(to_corners, -2, axis=1)).imag
        barycentric = opposite_areas / opposite_areas.sum(axis=1, keepdims=True)
        return (self.density * (with_ring(basis)[:, corners] * barycentric).sum(axis=-1)).astype(np.complex64)

    def gradients(self, images: NDArray[np.floating]) -> NDArray[np.complex64]:
        """(..., height, width) -> (..., K) ∂/∂x + i·∂/∂y on the mask, one-sided at its edge."""
        mask = self.mask()
        result = np.zeros(images.shape, np.complex64)
        for axis, direction in ((-1, 1), (-2, 1j)):
            after, before = np.roll(mask, -1, axis), np.roll(mask, 1, axis)
            rise = np.where(after, np.roll(images, -1, axis), images) - np.where(
                before, np.roll(images, 1, axis), images
            )
            result += direction * rise / np.maximum(after.astype(np.float32) + before, 1)
        return result[..., mask]

    def jacobian(
        self, features: NDArray[np.floating], warp_jacobian: NDArray[np.complex64]
    ) -> NDArray[np.float32]:
        """Jᵀ, (modes, 2·size): how a (2·size,) feature vector changes with each shape parameter."""
        field = self.to_field(features)
        gradients = self.gradients(np.stack([field.real, field.imag]))  # (2, K)
        change = (gradients.conj() * warp_jacobian[:, None]).real  # (modes, 2, K)
        return np.pad(change, ((0, 0), (0, 0), (0, -change.shape[-1] % LANES))).reshape(len(change), -1)

    def check(self) -> None:
        require(1 <= self.density <= _LARGEST_SIDE, "a reference frame's density is out of range")
        require_array(self.vertices, "reference vertices", np.complex128, VERTEX_COUNT)
        require_array(self.triangles, "reference triangles", np.int32, None, 3)
        require_indices(self.triangles, "reference triangles", VERTEX_COUNT)
        require_array(self.owners, "reference pixels", np.int16, None, None)
        require_indices(self.owners + 1, "reference pixels", len(self.triangles) + 1)
        require(
            max(self.owners.shape) <= _LARGEST_SIDE and self.mask().any(),
            "a reference frame is empty or huge",
        )


def _stretches(image: NDArray[np.generic]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
    """The flat start, length and value of each run of equal values within a row."""
    begins = np.ones(image.shape, bool)
    begins[:, 1:] = image[:, 1:] != image[:, :-1]
    starts = np.flatnonzero(begins)
    return starts, np.diff(starts, append=image.size), image.ravel()[starts]  # type: ignore[return-value]
