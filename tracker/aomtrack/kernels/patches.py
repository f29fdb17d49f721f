"""Orientation descriptors of small square patches, sixteen at a time with a patch in each lane."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.compiler import inlined, shared
from aomtrack.kernels.lanes import LANES, Lanes, load, splat, sqrt, store
from aomtrack.kernels.orientation import difference, soft_orientation
from aomtrack.kernels.pyramid import CropPyramid, level_for, sample
from aomtrack.model.layout import CELLS, CHANNELS, DESCRIPTOR_SIZE, PITCH

SIDE = CELLS * PITCH

_SAMPLED = SIDE + 2  # A border for the gradients.
_ROW_CHANNELS = _SAMPLED * _SAMPLED * LANES  # Where one row's channels start in the scratch space.
SCRATCH_SIZE = _ROW_CHANNELS + CHANNELS * _SAMPLED * LANES


@inlined
def _gradient(samples: NDArray[np.float32], row: int, column: int) -> tuple[Lanes, Lanes]:
    at = ((row + 1) * _SAMPLED + column + 1) * LANES
    return (
        difference(load(samples, at + LANES), load(samples, at - LANES)),
        difference(load(samples, at + _SAMPLED * LANES), load(samples, at - _SAMPLED * LANES)),
    )


@inlined
def _store_harmonics(scratch: NDArray[np.float32], at: int, cosine: Lanes, sine: Lanes) -> None:
    """The real and imaginary parts of the first four powers of cosine + i·sine, then its squared size."""
    stride = _SAMPLED * LANES
    real, imaginary = cosine, sine
    for power in range(4):
        store(scratch, at + 2 * power * stride, real)
        store(scratch, at + (2 * power + 1) * stride, imaginary)
        real, imaginary = real * cosine - imaginary * sine, real * sine + imaginary * cosine
    store(scratch, at + 8 * stride, cosine * cosine + sine * sine)


@inlined
def _pool_row(scratch: NDArray[np.float32], row: int, descriptors: NDArray[np.float32]) -> None:
    """Add one row's channels to the cells, with tent weights that reach the next cell's centre."""
    near = row // PITCH
    far = near + row % PITCH - 1
    far_weight = 1 / 3 if far != near and 0 <= far < CELLS else 0.0
    near_weight = 1.0 if far == near else 2 / 3
    for channel in range(CHANNELS):
        for cell in range(CELLS):
            at = _ROW_CHANNELS + (channel * _SAMPLED + cell * PITCH + 2) * LANES
            pooled = (
                load(scratch, at) * (1 / 9)
                + (load(scratch, at - LANES) + load(scratch, at + LANES)) * (2 / 27)
                + (load(scratch, at - 2 * LANES) + load(scratch, at + 2 * LANES)) * (1 / 27)
            )
            target = ((channel * CELLS + near) * CELLS + cell) * LANES
            store(descriptors, target, load(descriptors, target) + pooled * near_weight)
            if far_weight:
                target += (far - near) * CELLS * LANES
                store(descriptors, target, load(descriptors, target) + pooled * far_weight)


@shared
def describe_patches(
    crop: CropPyramid,
    centres: NDArray[np.complex128],
    axis: complex,
    scratch: NDArray[np.float32],
    descriptors: NDArray[np.float32],
) -> None:
    """Fill `descriptors`, (CHANNELS, CELLS, CELLS, LANES) flat, for the patches at LANES `centres`.

    `axis` is the step in the frame from a sample to the next on its right: it turns and scales the patches.
    """
    level = level_for(crop, abs(axis))
    for lane in range(LANES):
        corner = (centres[lane] - axis * (1 + 1j) * ((_SAMPLED - 1) / 2) - level.origin) * level.scale
        scratch[lane], scratch[LANES + lane] = corner.real, corner.imag
    left, top = load(scratch, 0), load(scratch, LANES)
    along, aside = np.float32(axis.real * level.scale), np.float32(axis.imag * level.scale)
    for row in range(_SAMPLED):
        x, y = left - aside * np.float32(row), top + along * np.float32(row)
        for column in range(_SAMPLED):
            store(scratch, (row * _SAMPLED + column) * LANES, sample(crop.pixels, level, x, y))
            x, y = x + along, y + aside

    magnitudes = splat(0)
    for row in range(SIDE):
        for column in range(row % 2, SIDE, 2):  # A chequerboard gives the mean well enough.
            across, down = _gradient(scratch, row, column)
            magnitudes += sqrt(across * across + down * down)
    typical = magnitudes * (2 / SIDE**2)

    for index in range(DESCRIPTOR_SIZE):
        store(descriptors, index * LANES, splat(0))
    for index in range(CHANNELS * _SAMPLED):
        store(scratch, _ROW_CHANNELS + index * LANES, splat(0))
    for row in range(SIDE):
        for column in range(SIDE):
            across, down = _gradient(scratch, row, column)
            cosine, sine = soft_orientation(across, down, typical)
            _store_harmonics(scratch, _ROW_CHANNELS + (column + 1) * LANES, cosine, sine)
        _pool_row(scratch, row, descriptors)
