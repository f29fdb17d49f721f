"""Gradient orientations: the first paper's equation 5, softened so that flat areas count for little."""

from aomtrack.kernels.compiler import inlined
from aomtrack.kernels.lanes import Lanes, reinterpret, where_equal

NOISE_FLOOR = 0.25  # Squared grey levels; it also keeps a flat image from dividing by zero.


@inlined
def inverse_root(square: Lanes) -> Lanes:
    """1/√square to 0.07%, by a guess from the exponent and a Newton step, which beats dividing by a root."""
    guess = reinterpret(0x5F1FFFF9 - (reinterpret(square) >> 1))
    return guess * (1.68191391 - square * 0.70395225 * (guess * guess))


@inlined
def difference(after: Lanes, before: Lanes) -> Lanes:
    """A central difference, which is zero where a sample lay outside the picture."""
    change = after - before
    return where_equal(change, change, change, 0)


@inlined
def soft_orientation(across: Lanes, down: Lanes, typical: Lanes) -> tuple[Lanes, Lanes]:
    """(cos φ, sin φ) = g / √(|g|² + typical²), for the gradient g = (across, down)."""
    scale = inverse_root(across * across + down * down + (typical * typical + NOISE_FLOOR))
    return across * scale, down * scale
