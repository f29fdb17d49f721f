"""Smoothing that looks both ways, so nothing lags, and keeps each movement that stands out from the noise.

A track is split into bands an octave apart, as in undecimated wavelet shrinkage. Each band is kept only where
it has more energy than the footage's own noise would give it. A plain low-pass filter cannot do that: one
that steadies a still face also removes a brow flash or a tremor.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[np.float64]

SLOWEST = 0.15
"""Seconds: the deviation of the widest Gaussian. Slower movements are always kept."""
REACH = 3 * SLOWEST
"""Seconds beyond which frames hardly count."""
THRESHOLD = 2.0
"""In noises: the size of a band's movement at which half of it is kept."""

_QUICKEST = 0.7  # Frames: the deviation of the narrowest Gaussian.
_ENERGY_SPAN = 2.0  # Deviations over which a band's energy is averaged, so that a wave's nodes pass too.
_NOISE_ORDER = 6  # Such high differences hold next to nothing of a real movement, even a tremor.
_TICK = 1e-5  # Seconds to which times are rounded.
_FAR = 200  # Squared deviations. Smaller weights would be denormal numbers, which are slow.
_TINY = 1e-12
_thread_pools = functools.cache(ThreadpoolController)


def smoothed(times: Array, values: Array, starts: Sequence[int], strength: float = 1.0) -> Array:
    """(n,) rising seconds and (n, m) values -> (n, m). It takes time and memory in proportion to n².

    The columns from each of `starts` to the next, such as one part of the face, move or rest together.
    """
    if len(times) <= _NOISE_ORDER + 2 or not strength:
        return values
    with _thread_pools().limit(limits=1):  # After these small products, more threads would spin for nothing.
        return _shrunk(times, values, starts, strength)


def _shrunk(times: Array, values: Array, starts: Sequence[int], strength: float) -> Array:
    sizes = np.diff([*starts, values.shape[1]])

    def energy(moves: Array) -> Array:
        return np.add.reduceat(moves**2, starts, axis=1)

    differences = np.diff(values, _NOISE_ORDER, axis=0)
    noise = np.median(energy(differences), axis=0) / math.comb(2 * _NOISE_ORDER, _NOISE_ORDER) + _TINY
    result = values.copy()
    for band in _bands(tuple(np.rint((times - times[0]) / _TICK).tolist())):
        moves = band.split @ values
        surprise = band.pool @ energy(moves) / (noise * THRESHOLD**2 * strength)
        result -= moves / (1 + surprise**2).repeat(sizes, axis=1)
    return result


class _Band(NamedTuple):
    split: Array
    """(n, n): from values to their movement in this band."""
    pool: Array
    """(n, n): from that movement's energy to its local mean, over what noise of energy 1 would give."""


@functools.lru_cache(maxsize=4)  # At a steady rate, batch after batch has the same.
def _bands(ticks: tuple[float, ...]) -> list[_Band]:
    times = np.array(ticks) * _TICK
    gaps, finer, bands = times - times[:, None], np.eye(len(times)), []
    narrowest = _QUICKEST * max(float(np.median(np.diff(times))), _TICK)
    for deviation in SLOWEST / 2.0 ** np.arange(round(math.log2(SLOWEST / narrowest)), -1, -1):
        squares = np.minimum((gaps / deviation) ** 2, _FAR)
        coarser = _local_line(np.exp(-squares / 2), gaps / deviation)
        split, around, finer = finer - coarser, np.exp(-squares / 2 / _ENERGY_SPAN**2), coarser
        bands.append(_Band(split, around / (around @ (split**2).sum(axis=1) + _TINY)[:, None]))
    return bands


def _local_line(weights: Array, gaps: Array) -> Array:
    """(n, n): each row fits a line with these weights. Unlike a mean, that does not lag at a track's ends."""
    total, first, second = ((weights * gaps**power).sum(axis=1, keepdims=True) for power in range(3))
    second += _TINY  # A frame that is alone keeps its value.
    return weights * (second - gaps * first) / (total * second - first**2)
