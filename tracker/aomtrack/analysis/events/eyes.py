"""Blinks and long closures."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aomtrack.analysis.events.spans import Reading, Span, lasting, rises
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


def blinks_and_closures(traces: Traces) -> tuple[Reading, Reading]:
    """In a blink the lids fall and rise again at once. A glance down or a smile lowers them for longer."""
    lowered, step = closure(traces), traces.step
    is_hidden = np.isnan(traces.lid_gaps) & np.isnan(traces.lid_weights)
    both_shut = (traces.eyes_closed | is_hidden).all(axis=1)
    blinks, closures = list[Span](), list[Span]()
    for times, values in traces.stretches(np.column_stack([lowered, both_shut])):
        # The flag can flicker in a long closure, so short breaks in it are filled.
        shut = -_opened(-values[:, 1], round(LONGEST_DROPOUT / 2 / step)) >= 0.5
        dips = values[:, 0] - _opened(values[:, 0], round(_WIDEST_FOOT / 2 / step))
        long = lasting(rises(times, shut.astype(np.float64), step, 1), LONGEST_BLINK)
        for start, end in long:
            first, last = times.searchsorted([start, end - step / 2])
            dips[first:last] = np.inf  # It takes the lids' fall and rise with it.
        closures += long
        blinks += rises(times, dips, step, LEAST_CLOSURE, below=np.inf)
    readable, is_quick = np.isfinite(lowered), step <= LONGEST_STEP
    return Reading(blinks if is_quick else [], readable & is_quick), Reading(closures, readable)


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
