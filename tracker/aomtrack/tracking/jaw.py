"""A second opinion on the jaw. In grey a tongue and a lower lip look alike, and the stages keep to either."""

import math

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.landmarks import JAW_DROP, LOWER_LIP, UPPER_LIP, roll_of
from aomtrack.signals import LEAST_VISIBILITY

_CHECK_EVERY = 0.09  # Seconds, at the least.
_SHUT, _PARTED, _OPEN, _WIDE = 0.02, 0.15, 0.3, 0.45  # Gaps between the lips, in rms.
_SAME_GAP = 0.06
_STAYED_OPEN = 0.25  # A wide start that ends under this is on its way back, and would flicker.
_FALL = 0.02  # A correlation this far under the usual may be that of a lip on the tongue.
_RISE_TIME, _FALL_TIME = 0.3, 3.0  # Seconds, for the usual correlation: it stays near the best.
_MOST_LOGIT_LOST = 5.0


class JawCheck:
    """Fits a doubtful mouth from shut or from wide open too. The AOM's correlation chooses."""

    def __init__(self, fit: ScoredFit) -> None:
        self._usual, self._since = fit.convergence.correlation, math.inf

    def better_fit(
        self, fitter: CascadeFitter, frame: NDArray[np.uint8], fit: ScoredFit, seconds: float
    ) -> ScoredFit | None:
        """`fit` is a whole fit, `seconds` after the last. Only a frontal, uncovered mouth is checked."""
        if fit.view or fit.visibility.item(LOWER_LIP) < LEAST_VISIBILITY:
            return None
        correlation, self._since = fit.convergence.correlation, self._since + seconds
        lag = _RISE_TIME if correlation > self._usual else _FALL_TIME
        doubted = correlation < self._usual - _FALL
        self._usual += (correlation - self._usual) * -math.expm1(-seconds / lag)
        if self._since < _CHECK_EVERY:
            return None
        gap, best = _gap(fit), fit
        for start in [_SHUT] * (gap > _PARTED) + [_WIDE] * (doubted and gap < _OPEN):
            self._since = 0.0
            other = fitter.run(fitter.rough, frame, fit.shape + _down(fit) * (start - gap) * JAW_DROP)
            if not _is_rival(other, start, gap):
                continue
            other = fitter.follow(frame, other.shape, 0j, fit.view)
            if (
                _is_rival(other, start, gap)
                and other.convergence.correlation > best.convergence.correlation
                and other.logit > fit.logit - _MOST_LOGIT_LOST
            ):
                best = other
        return None if best is fit else best


def _is_rival(fit: ScoredFit, start: float, gap: float) -> bool:
    """Whether a fit from lips `start` apart has come to rest somewhere other than at `gap`."""
    return abs(_gap(fit) - gap) > _SAME_GAP and (start == _SHUT or _gap(fit) > _STAYED_OPEN)


def _down(fit: ScoredFit) -> complex:
    """One rms down the face."""
    return 1j * roll_of(fit.shape) * fit.region.radius


def _gap(fit: ScoredFit) -> float:
    shape = fit.shape
    return (complex(shape.item(LOWER_LIP) - shape.item(UPPER_LIP)) / _down(fit)).real
