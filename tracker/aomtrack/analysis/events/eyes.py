"""Blinks and long closures."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aomtrack.analysis.events.spans import Reading, Span, apart_from, lasting, rises
from aomtrack.analysis.events.traces import LONGEST_DROPOUT, Array, Traces, mean_of_known

LONGEST_BLINK = 0.5
"""Seconds. Studies of drowsiness count a longer closure as a microsleep."""
LEAST_CLOSURE = 0.25
"""The share of their usual opening by which the lids must close. Many blinks are incomplete."""
LEAST_SCALE = 0.3
"""Pixels for each mm. An open eye is then 3 pixels high."""
LONGEST_STEP = 0.105
"""Seconds. At under 10 frames a second, a whole blink can fall between two frames."""
_WIDEST_FOOT = LONGEST_BLINK + 0.2  # With the time that the lids take to fall and to rise.
_NOISES = 6  # Noise alone makes dips of up to so many times their median,
_NOISE_SECONDS = 30  # which is taken over about this long.
_MOST_NOISE = 0.5  # Where its dips are deeper, many blinks would be lost among them.
_OPEN_GAP = 8.0  # In mm, for someone whose eyes are never seen open.


def closure(traces: Traces) -> Array:
    """0 with the eyes as open as they usually are, and 1 with both shut. In a wink it is the open eye's.

    The lids' points and the picture of the eye each give an estimate, with errors of their own.
    """
    gaps = traces.lid_gaps / np.maximum(_when_open(traces, traces.lid_gaps, _OPEN_GAP), 1)
    rest = _when_open(traces, traces.lid_weights, 0)
    weights = (traces.lid_weights - rest) / np.maximum(1 - rest, 0.1)
    each = mean_of_known(np.stack([1 - gaps, weights], axis=-1))
    return np.where(traces.scale >= LEAST_SCALE, np.fmin(*each.T), np.nan)


def long_closures(traces: Traces) -> Reading:
    readable, is_hidden = (
        np.isfinite(closure(traces)),
        np.isnan(traces.lid_gaps) & np.isnan(traces.lid_weights),
    )
    spans = []
    for times, shut in traces.stretches(
        np.where(readable, (traces.eyes_closed | is_hidden).all(axis=1), np.nan)
    ):
        # The flag can flicker, so short breaks in it are filled.
        spans += rises(times, -_opened(-shut, round(LONGEST_DROPOUT / 2 / traces.step)), traces.step, 1)
    return Reading(lasting(spans, LONGEST_BLINK), readable)


def blinks(traces: Traces, closures: list[Span]) -> Reading:
    """In a blink the lids fall and rise again at once. A glance down or a smile lowers them for longer."""
    lowered, step = closure(traces), traces.step
    spans, readable = list[Span](), np.isfinite(lowered) & (step <= LONGEST_STEP)
    unreadable = list(closures)
    for times, values in traces.stretches(np.where(readable, lowered, np.nan)):
        reach = round(_WIDEST_FOOT / 2 / step)
        parts = np.array_split(
            values - _opened(values, reach), round(len(times) * step / _NOISE_SECONDS) or 1
        )
        least = np.repeat(
            [max(LEAST_CLOSURE, _NOISES * np.median(part)) for part in parts], list(map(len, parts))
        )
        values = values.clip(0)  # Eyes that were wide, and are so again, have not blinked.
        dips = (values - _opened(values, reach)) / least
        too_noisy = least > _MOST_NOISE
        unreadable += rises(times, too_noisy.astype(np.float64), step, 1)
        spans += rises(times, np.where(too_noisy, 0, dips), step, 1)
    for span in unreadable:
        readable[slice(*traces.times.searchsorted(np.subtract(span, step / 2)))] = False
    return Reading(apart_from(spans, closures), readable)


def _when_open(traces: Traces, values: Array, otherwise: float) -> Array:
    """Each eye's median."""
    is_open = np.isfinite(values) & ~traces.eyes_closed
    return np.array(
        [
            np.median(each[rows]) if rows.any() else otherwise
            for each, rows in zip(values.T, is_open.T, strict=True)
        ]
    )


def _opened(values: Array, reach: int) -> Array:
    """The morphological opening: the signal without peaks narrower than `2 * reach + 1` values."""
    floors = sliding_window_view(np.pad(values, 2 * reach, "edge"), 2 * reach + 1).min(axis=1)
    return sliding_window_view(floors, 2 * reach + 1).max(axis=1)
