"""Fitting a frame from the last one, with no more of the cascade than the face needs."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.cascade import CascadeFitter
from aomtrack.fitting.protocol import Fitter, ScoredFit
from aomtrack.tracking.identities import likeness_between
from aomtrack.tracking.jaw import JawCheck

AMPLE = 12.0
"""The verifier's logit over which a face is clear."""

# While a clear face looks this like it did in the last frame, the verifier runs only every so many seconds.
_UNCHANGED, _VERIFY_EVERY = 0.8, 0.15
_VERIFY_CALM_EVERY = 0.28  # On a calm face, it and the first stages run only this often,
_SAME_LOOK = 0.85  # or half as often while the face looks this like it did when they last ran.
_SURPRISING = 0.05  # An innovation, in rms.


class _Shortcut(NamedTuple):
    """When a fit may skip its first stages."""

    skipped: int
    reach: float
    """The innovation that the other stages can make up for."""
    interval: float
    """Seconds until the verifier is due."""
    tolerance: float
    """How far the likeness may fall under the usual, as it does when an eye is covered."""


_SHORTCUTS = _Shortcut(2, 0.025, _VERIFY_CALM_EVERY, 0.05), _Shortcut(1, _SURPRISING, _VERIFY_EVERY, math.inf)


def _is_clear_and_unchanged(fit: ScoredFit, likeness: float | None) -> bool:
    return (likeness or 0) > _UNCHANGED and fit.logit > AMPLE and fit.closeness > 0


class WarmStart:
    """One track's. Each fit comes with its likeness to the last."""

    def __init__(self, fit: ScoredFit) -> None:
        self.is_steady = False  # Whether the face is clear and unchanged.
        self.since_verified = 0.0  # Seconds.
        self._earlier: dict[int, ScoredFit] = {}  # For each n, the last fit that ran its nth stage.
        self._last_verified: ScoredFit | None = None  # Kept until the face has been compared with it.
        self._patience, self._jaw = 1, JawCheck(fit)

    def shortcut(
        self,
        fitter: CascadeFitter,
        frame: NDArray[np.uint8],
        last: ScoredFit,
        zoom: float,
        move: complex,
        usual_likeness: float,
    ) -> tuple[ScoredFit, float] | None:
        """For a steady face. Most frames end here: if it is where it was expected, nothing is in doubt."""
        if self.since_verified >= _VERIFY_CALM_EVERY and self._last_verified:
            self._patience = 2 if (likeness_between(last, self._last_verified) or 0) > _SAME_LOOK else 1
            self._last_verified = None
        innovation, waited = last.innovation, self.since_verified / self._patience
        for skipped, reach, interval, tolerance in _SHORTCUTS:
            earlier = self._earlier[skipped]
            if not (innovation < reach and earlier.innovation < reach and waited < interval):
                continue
            fit = fitter.follow_predicted(frame, last, zoom, move, skipped, earlier)
            if not (fit and (innovation := fit.innovation) < reach):
                continue
            likeness = likeness_between(fit, last) or 0.0
            self.is_steady = likeness > _UNCHANGED and likeness > usual_likeness - tolerance
            self._earlier[skipped + 1] = fit
            return (fit, likeness) if self.is_steady else None
        return None

    def fit(
        self, fitter: Fitter, frame: NDArray[np.uint8], last: ScoredFit, move: complex
    ) -> tuple[ScoredFit, float | None]:
        """With no stage skipped."""
        # The papers' fitters climb the correlation themselves, and are too slow for the verifier to matter.
        if not isinstance(fitter, CascadeFitter):
            return self._verified(fitter.follow(frame, last.shape, move, last.view), last)
        if self.is_steady and self.since_verified < _VERIFY_EVERY:
            fit = fitter.follow_unverified(frame, last, move)
            if _is_clear_and_unchanged(fit, likeness := likeness_between(fit, last)):
                self._earlier = {1: fit, 2: fit}
                return fit, likeness
        plan = fitter.tracking if self.is_steady and last.innovation < _SURPRISING else fitter.careful
        fit = fitter.run(plan, frame, last.shape, move, last.view)
        if fitter.checks_jaw and fit.logit > AMPLE:
            fit = self._jaw.better_fit(fitter, frame, fit, self.since_verified) or fit
        return self._verified(fit, last)

    def _verified(self, fit: ScoredFit, last: ScoredFit) -> tuple[ScoredFit, float | None]:
        self.since_verified, self._patience = 0.0, 1
        self._earlier, self._last_verified = {1: fit, 2: fit}, fit
        self.is_steady = _is_clear_and_unchanged(fit, likeness := likeness_between(fit, last))
        return fit, likeness
