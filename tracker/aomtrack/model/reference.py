"""The reference frame: the mean shape on a pixel grid, where every face looks the same shape."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import OUTLINE, POINT_COUNT
from aomtrack.model.checks import require, require_array, require_indices
from aomtrack.model.layout import LANES

SPAN = 8  # Pixels that are warped at once. Most triangles are narrower.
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

    resolution: float
    height: int
    width: int
    vertices: NDArray[np.complex128]
    triangles: NDArray[np.int32]
    spans: NDArray[np.int32]
    """(n, 3) in raster order: the triangle, x and y of the first of up to SPAN pixels."""
    runs: NDArray[np.int32]
    """(n, 2): the flat start and the length of each stretch of the mask."""
    pixel_count: int
    """The mask's pixels, K."""
    size: int
    """K padded to whole vectors."""
    channels: int
    """A feature vector holds `size` cosines and then `size` sines (2), or `size` grey levels (1)."""


class Stencil(NamedTuple):
    """Differences along x and y between the mask's pixels: central, but one-sided at its edge."""

    neighbours: NDArray[np.uint32]
    """(2, 2, size): for each axis, the pixel after and the pixel before."""
    weights: NDArray[np.float32]
    """(2, size): one over their distance."""


class ReferenceFrame(NamedTuple):
    resolution: float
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

    def grid(self, channels: int = 2) -> Grid:
        height, width = self.owners.shape
        starts, lengths, _ = _stretches(self.owners)
        y, x = np.nonzero(
            (np.arange(height * width) - starts.repeat(lengths)).reshape(height, width) % SPAN == 0
        )
        spans = np.stack([self.owners[y, x], x, y], axis=1)[self.owners[y, x] >= 0]
        starts, lengths, inside = _stretches(self.mask())
        runs = np.stack([starts, lengths], axis=1)[inside]
        count = int(runs[:, 1].sum())
        size = -(-count // LANES) * LANES
        return Grid(
            self.resolution,
            height,
            width,
            self.vertices,
            self.triangles,
            spans.astype(np.int32),
            runs.astype(np.int32),
            count,
            size,
            channels,
        )

    def to_field(self, features: NDArray[np.floating]) -> NDArray[np.complex64]:
        """(..., 2·size) feature vectors -> (..., height, width) images of cos + i·sin."""
        mask, (cosines, sines) = self.mask(), np.split(features, 2, axis=-1)
        field = np.zeros((*features.shape[:-1], *mask.shape), np.complex64)
        field[..., mask] = (cosines + 1j * sines)[..., : mask.sum()]
        return field

    def warp_jacobian(self, basis: NDArray[np.complex128]) -> NDArray[np.float32]:
        """∂W/∂p at p = 0, (modes, 2, size): the x and y by which (modes, 68) modes move each mask pixel."""
        y, x = np.nonzero(self.mask())
        corners = self.triangles[self.owners[y, x]]  # (K, 3)
        to_corners = self.vertices[corners] - (x + 1j * y)[:, None]
        opposite_areas = (np.roll(to_corners, -1, axis=1).conj() * np.roll(to_corners, -2, axis=1)).imag
        barycentric = opposite_areas / opposite_areas.sum(axis=1, keepdims=True)
        moves = self.resolution * (with_ring(basis)[:, corners] * barycentric).sum(axis=-1)
        return _padded(np.stack([moves.real, moves.imag], axis=1).astype(np.float32))

    def stencil(self) -> Stencil:
        mask = self.mask()
        own = np.arange(mask.sum())
        numbers = np.full(mask.shape, -1)
        numbers[mask] = own
        around = np.array([[np.roll(numbers, -way, axis)[mask] for way in (1, -1)] for axis in (1, 0)])
        weights = 1 / np.maximum((around >= 0).sum(axis=1), 1)
        neighbours = np.where(around >= 0, around, own)
        return Stencil(_padded(neighbours.astype(np.uint32)), _padded(weights.astype(np.float32)))

    def check(self) -> None:
        require(1 <= self.resolution <= _LARGEST_SIDE, "a reference frame's resolution is out of range")
        require_array(self.vertices, "reference vertices", np.complex128, VERTEX_COUNT)
        require_array(self.triangles, "reference triangles", np.int32, None, 3)
        require_indices(self.triangles, "reference triangles", VERTEX_COUNT)
        require_array(self.owners, "reference pixels", np.int16, None, None)
        require_indices(self.owners + 1, "reference pixels", len(self.triangles) + 1)
        require(
            max(self.owners.shape) <= _LARGEST_SIDE and self.mask().any(),
            "a reference frame is empty or huge",
        )


def _padded(values: NDArray[Any]) -> NDArray[Any]:
    """(..., K) -> (..., size), with zeros."""
    padding = [(0, 0)] * (values.ndim - 1) + [(0, -values.shape[-1] % LANES)]
    return np.ascontiguousarray(np.pad(values, padding))


def _stretches(image: NDArray[np.generic]) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]:
    """The flat start, length and value of each run of equal values within a row."""
    begins = np.ones(image.shape, bool)
    begins[:, 1:] = image[:, 1:] != image[:, :-1]
    starts = np.flatnonzero(begins)
    return starts, np.diff(starts, append=image.size), image.ravel()[starts]  # type: ignore[return-value]
