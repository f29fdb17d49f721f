"""Smiles and talking."""

import numpy as np

from aomtrack.action_units import USUAL_QUANTILE
from aomtrack.analysis.events.spans import Reading, lasting, rises, strokes, to_and_fro
from aomtrack.analysis.events.traces import Array, Traces

LEAST_SMILE = 0.3
"""The share of the way from the person's usual mouth to a full smile: 1.5 on AU12's scale."""
SHORTEST_SMILE = 0.5
"""Seconds. Speech spreads the lips too, but for less long."""
_MOST_AT_REST = 0.25  # Someone whose `mouthSmile` stays above this is smiling, and not at rest.

LEAST_LIP_MOVE, LEAST_MEAN_MOVE = 1.5, 3.0
"""Millimetres. In poor footage the points waver by about 2 mm over a smile's teeth."""
SLOWEST_LIP_MOVE = 0.35
"""Seconds. The mouth opens and closes 2 to 7 times a second in speech."""
LONGEST_PAUSE = 0.5
LEAST_LIP_MOVES = 4
"""Two syllables. A smile or a gasp opens the mouth only once."""
LEAST_SCALE = 0.3
"""Pixels for each mm."""
LONGEST_STEP = 0.105
"""Seconds. At under 10 frames a second, syllables fall between frames."""


def smiling(traces: Traces) -> Array:
    """0 for the person's usual mouth, and 1 for a full smile."""
    known = traces.smile[np.isfinite(traces.smile)]
    usual = min(np.quantile(known, USUAL_QUANTILE), _MOST_AT_REST) if len(known) else 0
    return np.maximum(traces.smile - usual, 0) / (1 - usual)


def smiles(traces: Traces) -> Reading:
    values = smiling(traces)
    spans = [span for part in traces.stretches(values) for span in rises(*part, traces.step, LEAST_SMILE)]
    return Reading(lasting(spans, SHORTEST_SMILE), np.isfinite(values))


def talking(traces: Traces) -> Reading:
    readable = np.isfinite(traces.lip_gap) & (traces.scale >= LEAST_SCALE) & (traces.step <= LONGEST_STEP)
    spans = []
    for times, gaps in traces.stretches(np.where(readable, traces.lip_gap, np.nan)):
        moves = strokes(gaps, traces.step, LEAST_LIP_MOVE, SLOWEST_LIP_MOVE)
        spans += [
            (times[chain.last[0]], times[chain.last[-1]])  # The first stroke only gets ready for a sound.
            for chain in to_and_fro(moves, traces.step, LONGEST_PAUSE, LEAST_LIP_MOVES)
            if abs(chain.sizes).mean() >= LEAST_MEAN_MOVE
        ]
    return Reading(spans, readable)
