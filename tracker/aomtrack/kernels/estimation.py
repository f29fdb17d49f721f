"""One step of a track's estimator. `aomtrack.tracking.estimator` explains it, and holds its settings."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack import signals
from aomtrack.kernels.compiler import inlined, kernel, shared
from aomtrack.kernels.memory import on_stack
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.shapes import Shape, ShapeBasis, placement
from aomtrack.landmarks import PART_BOUNDS, POINT_COUNT, Points
from aomtrack.model.shape import SIMILARITY_MODES

Floats = NDArray[np.float32]
Weights = NDArray[np.float64]

HEAD_MODES = SIMILARITY_MODES + 2
"""A shape model's leading modes, which move the head as a whole: its place, size, roll, yaw and pitch."""
# A channel is what is filtered as one: each part of the face, then the head, and then each signal.
_HEAD = len(PART_BOUNDS) - 1
_FIRST_SIGNAL, _SIGNALS = _HEAD + 1, signals.SIZE
_CHANNELS, _MODES_SIZE = _FIRST_SIGNAL + _SIGNALS, HEAD_MODES * POINT_COUNT
_SHUT = signals.SHUT, signals.EYE_SIZE + signals.SHUT
_HYSTERESIS = 1.0  # Added to the logit of an eye that is shut, so that the flag does not flicker.
_TINY = 1e-4  # A weight or a noise that counts for nothing, and can still be divided by.
_ESTIMATE, _LAST, _EARLIER, _TRAVEL = range(4)

STATE = np.dtype(
    [
        # The estimate, the last two fits, and the sum of their recent changes.
        ("shapes", np.complex128, (4, POINT_COUNT)),
        ("signals", np.float32, (4, _SIGNALS)),
        ("memory", np.float64, POINT_COUNT),  # From 1 for a point in view, to 0 for one that is long unseen.
        ("noise", np.float32, (2, _CHANNELS)),  # Its level, and the last few second differences' mean.
        ("frames", np.int64),
        ("interval", np.float64),  # Between frames, lately.
    ],
    align=True,
)


class Settings(NamedTuple):
    modes: ShapeBasis
    smoothing: float
    seen: float
    """The visibility from which a point is measured."""
    lag: float
    """Seconds over which a channel at rest is averaged."""
    gate: float
    """The travel, in noises, at which that lag is halved. It falls with the fourth power."""
    pooling: float
    """The newest's share of a signal's mean second difference. One number alone is often near zero."""
    rise: float
    fall: float
    """The shares by which a noise level moves in a frame. Their ratio sets the quantile that it follows."""
    span: float
    """Seconds over which changes add up to the travel."""
    hidden: float
    """The visibility under which a point is only carried."""
    memory: float
    """Seconds in which a covered point's fit takes over again."""


@shared
def _product(first: Shape, second: Shape, weights: Weights) -> float:
    total = 0.0
    for at in range(POINT_COUNT):
        total += weights[at] * (first[at].real * second[at].real + first[at].imag * second[at].imag)
    return total


@shared
def _take_out(modes: Shape, count: int, weights: Weights, change: Shape) -> float:
    """Remove from `change` its part along the first `count` orthonormal modes. Returns that part's square."""
    square = 0.0
    for first in range(0, count * POINT_COUNT, POINT_COUNT):
        mode = modes[first:]
        along = _product(mode, change, weights)
        square += along**2
        for at in range(POINT_COUNT):
            change[at] -= complex(along * mode[at].real, along * mode[at].imag)
    return square


@inlined
def _head_modes(basis: ShapeBasis, shape: Shape, weights: Weights, modes: Shape) -> float:
    """Fill `modes` with the moves of this head, orthonormal under `weights`. Returns its size."""
    origin, axis = placement(basis, shape)
    for at in range(POINT_COUNT):
        offset = shape[at] - origin
        modes[at], modes[POINT_COUNT + at] = 1, 1j
        modes[2 * POINT_COUNT + at], modes[3 * POINT_COUNT + at] = offset, offset * 1j
        for mode in range(SIMILARITY_MODES, HEAD_MODES):
            move = complex(basis[mode + 1, 2 * at], basis[mode + 1, 2 * at + 1])
            modes[mode * POINT_COUNT + at] = axis * move
    for mode in range(HEAD_MODES):
        own = modes[mode * POINT_COUNT :]
        _take_out(modes, mode, weights, own)
        scale = 1 / np.sqrt(_product(own, own, weights))
        for at in range(POINT_COUNT):
            own[at] *= scale
    return abs(axis)


@shared
def _measure(modes: Shape, weights: Weights, size: float, change: Shape, out: Floats) -> None:
    """Fill the parts' and the head's channels with their rms moves, and take the head's out of `change`."""
    out[_HEAD] = np.sqrt(_take_out(modes, HEAD_MODES, weights, change) / POINT_COUNT) / size
    for part in range(_HEAD):
        square = 0.0
        for at in range(PART_BOUNDS[part], PART_BOUNDS[part + 1]):
            square += weights[at] * (change[at].real ** 2 + change[at].imag ** 2)
        out[part] = np.sqrt(square / (PART_BOUNDS[part + 1] - PART_BOUNDS[part])) / size


@inlined
def _record(history: Any, measured: Any, is_first: bool, kept: float, bends: Any) -> None:
    """Add a fit's points or signals to their history, and fill `bends` with their second differences."""
    for at in range(len(measured)):
        last = measured[at] if is_first else history[_LAST, at]
        bends[at] = measured[at] - 2 * last + history[_EARLIER, at]
        history[_TRAVEL, at] = kept * history[_TRAVEL, at] + measured[at] - last
        history[_LAST, at], history[_EARLIER, at] = measured[at], last


@inlined
def _follow_noise(settings: Settings, samples: int, bends: Floats, noise: Floats) -> None:
    """Follow a low quantile of the second differences. Real motion is smooth, and comes and goes."""
    haste = max(1 / (settings.fall * samples), 1)  # The first samples count for more.
    rise, fall = 1 + haste * settings.rise, 1 / (1 + haste * settings.fall)
    for at in range(_CHANNELS):
        share = max(settings.pooling, 1 / samples) if at >= _FIRST_SIGNAL else 1
        noise[1, at] += share * (abs(bends[at]) * (1 / 6**0.5) - noise[1, at])
        level = (
            noise[0, at] * (rise if noise[1, at] > noise[0, at] else fall) if samples > 1 else noise[1, at]
        )
        noise[0, at] = max(level, _TINY)


@inlined
def _median(values: Floats) -> float:
    """The least value that no fewer than half are at or under."""
    median = np.inf
    for value in values:
        count = 0
        for other in values:
            count += other <= value
        if 2 * count >= len(values):
            median = min(median, value)
    return median


@inlined
def _to_shares(settings: Settings, noise: Floats, seconds: float, travels: Floats, gaps: Floats) -> None:
    """Turn each channel's gap between its fit and its estimate into the share of it that is accepted.

    A slow movement shows in the travel long before it opens a gap. A turn back shows only in the gap.
    """
    # The parts are about equally noisy. One that seems far noisier than most keeps moving.
    most = 2 * _median(noise[0, :_HEAD])
    for at in range(_CHANNELS):
        level = min(noise[0, at], most) if at < _FIRST_SIGNAL else noise[0, at]
        surprise = max(travels[at] ** 2, gaps[at] ** 2) / ((settings.gate * level) ** 2 * settings.smoothing)
        gaps[at] = 1 - np.exp(-seconds * (1 + surprise**2) / (settings.lag * settings.smoothing))


@kernel
def estimate(
    state: Any,
    pinned: Pinned[Settings],
    shape: Shape,
    visibility: Floats,
    measured: Floats,
    seconds: float,
    carries: bool,
) -> tuple[Points, Floats, complex]:
    """Bring a `STATE` up to a fit with these `measured` signals, which comes `seconds` after the last.

    Returns the points, the signals, and the head's velocity in pixels a second.
    """
    own, settings = state[0], pinned[0]
    modes, change = on_stack(_MODES_SIZE, np.complex128), on_stack(POINT_COUNT, np.complex128)
    weights, channels = on_stack(POINT_COUNT, np.float64), on_stack(_CHANNELS, np.float32)
    travels, estimated = on_stack(_CHANNELS, np.float32), own.shapes[_ESTIMATE]
    for at in range(POINT_COUNT):
        if own.frames == 0:
            estimated[at] = shape[at]
        memory = 1.0 if visibility[at] >= settings.seen else own.memory[at] - seconds / settings.memory
        own.memory[at] = max(memory, 0.0) if carries else 0.0
        # What hides one point pulls its half-hidden neighbours too, so they say little of the head.
        weights[at] = max(visibility[at] ** 4, _TINY) if own.memory[at] else 1
    size, kept = _head_modes(settings.modes, estimated, weights, modes), np.exp(-seconds / settings.span)

    _record(own.shapes, shape, own.frames == 0, kept, change)
    _record(own.signals, measured, own.frames == 0, kept, channels[_FIRST_SIGNAL:])
    own.frames += 1
    if own.frames > 2:
        _measure(modes, weights, size, change, channels)
        # A fit's place is no noisier than its parts, so any more is real motion.
        shape_noise = 0.0
        for part in range(_HEAD):
            shape_noise = max(shape_noise, channels[part])
        channels[_HEAD] = min(channels[_HEAD], shape_noise)
        _follow_noise(settings, own.frames - 2, channels, own.noise)

    for at in range(POINT_COUNT):
        change[at] = own.shapes[_TRAVEL, at]
    _measure(modes, weights, size, change, travels)
    move = 0j
    for at in range(POINT_COUNT):
        change[at] = shape[at] - estimated[at]
        move += (shape[at] - own.shapes[_EARLIER, at]) * (1 / POINT_COUNT)
    _measure(modes, weights, size, change, channels)
    for at in range(_SIGNALS):
        travels[_FIRST_SIGNAL + at] = own.signals[_TRAVEL, at]
        channels[_FIRST_SIGNAL + at] = measured[at] - own.signals[_ESTIMATE, at]
    _to_shares(settings, own.noise, seconds, travels, channels)
    for at in range(_CHANNELS if own.frames <= 2 else 0):  # The noise is not yet known.
        channels[at] = 1

    points, smoothed = np.empty((POINT_COUNT, 2)), np.empty(_SIGNALS, np.float32)
    for part in range(_HEAD):
        for at in range(PART_BOUNDS[part], PART_BOUNDS[part + 1]):
            share, with_the_head = channels[part], shape[at] - estimated[at] - change[at]
            if own.memory[at] and visibility[at] < settings.seen:
                cover = min((settings.seen - visibility[at]) / (settings.seen - settings.hidden), 1)
                share *= 1 - cover * np.exp(-seconds / (settings.memory * own.memory[at]))
            estimated[at] += channels[_HEAD] * with_the_head + share * change[at]
            points[at, 0], points[at, 1] = estimated[at].real, estimated[at].imag
    for at in range(_SIGNALS):
        last = own.signals[_ESTIMATE, at]
        signal = measured[at] + (_HYSTERESIS if at in _SHUT and last > 0 else 0)
        own.signals[_ESTIMATE, at] = smoothed[at] = last + channels[_FIRST_SIGNAL + at] * (signal - last)
    # Frames that come in a bunch were not taken so close together.
    own.interval += (seconds - own.interval) * (settings.pooling if own.frames > 2 else 1)
    return points, smoothed, move * (channels[_HEAD] / max(seconds, own.interval, _TINY))
