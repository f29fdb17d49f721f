"""Fitting a frame from the last one, with no more of the cascade than the face needs."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.cascade import UNCHANGED, CascadeFitter
from aomtrack.fitting.protocol import Fitter, ScoredFit
from aomtrack.tracking.identities import likeness_between
from aomtrack.tracking.jaw import JawCheck

CLEAR_LOGIT = 12.0
"""The verifier's logit over which a face is clear."""

_CALM, _GENTLE = 0.025, 0.05  # Innovations that the last stage can make up for, and all but the first.
_VERIFY_EVERY = 0.15  # Seconds between runs of the verifier, while a face is clear and unchanged.
_VERIFY_CALM_EVERY = 0.28  # On a calm face it runs this often,
_AS_VERIFIED = 0.85  # or half as often while the face looks this like it did then,
_SMALL_CHANGE = 0.05  # or when the likeness falls this far under the usual, as when an eye is covered.
_MOST_SHORTCUTS = 16  # In a row, which bounds their error at high frame rates too.
_SETTLING_FRAMES = 5  # A hard face takes many passes to settle, so a new track gets two in each of these.


def _is_clear_and_unchanged(fit: ScoredFit, likeness: float | None) -> bool:
    return (likeness or 0) > UNCHANGED and fit.logit > CLEAR_LOGIT and fit.closeness > 0


class WarmStart:
    """Fits the frames of one track."""

    def __init__(self, fit: ScoredFit) -> None:
        self.is_steady = False
        """Whether the face is clear and unchanged."""
        self.since_verified = 0.0
        """Seconds. The track counts them."""
        # The last fit by the verifier, the last by every stage, and the last by all but the first or more.
        self._verified = self._whole = self._gentle = fit
        self._calm_until, self._jaw = _VERIFY_CALM_EVERY, JawCheck(fit)
        self._second_passes, self._shortcuts = _SETTLING_FRAMES, 0

    def shortcut(
        self,
        fitter: CascadeFitter,
        frame: NDArray[np.uint8],
        last: ScoredFit,
        zoom: float,
        move: complex,
        usual_likeness: float,
    ) -> ScoredFit | None:
        """Skip stages for a steady face, if it is where `zoom` and `move` predict. Most frames end here."""
        self._shortcuts += 1
        if self._shortcuts > _MOST_SHORTCUTS:
            return None
        innovation, seconds = last.innovation, self.since_verified
        if seconds >= self._calm_until and self._looks_as_verified(last):
            self._calm_until = 2 * _VERIFY_CALM_EVERY
        if innovation < _CALM and self._gentle.innovation < _CALM and seconds < self._calm_until:
            fit = fitter.follow_predicted(fitter.calm, frame, last, zoom, move, self._gentle)
            if (innovation := fit.innovation) < _CALM:
                self.is_steady = fit.likeness > UNCHANGED and fit.likeness > usual_likeness - _SMALL_CHANGE
                return fit if self.is_steady else None
        if innovation < _GENTLE and self._whole.innovation < _GENTLE and seconds < _VERIFY_EVERY:
            fit = fitter.follow_predicted(fitter.gentle, frame, last, zoom, move, self._whole)
            if fit.innovation < _GENTLE:
                self._gentle, self.is_steady = fit, fit.likeness > UNCHANGED
                return fit if self.is_steady else None
        return None

    def fit(
        self, fitter: Fitter, frame: NDArray[np.uint8], last: ScoredFit, move: complex
    ) -> tuple[ScoredFit, float | None]:
        """A fit with no stage skipped, and its likeness to the `last` if they are in one view."""
        self._shortcuts, first = 0, None
        # The papers' fitters climb the correlation themselves, and are too slow for the verifier to matter.
        if not isinstance(fitter, CascadeFitter):
            return self._restart(fitter.follow(frame, last.shape, move, last.view), last)
        if self.is_steady and self.since_verified < _VERIFY_EVERY:
            fit = self._whole = self._gentle = fitter.follow_steady(frame, last, move)
            if _is_clear_and_unchanged(fit, fit.likeness):
                return fit, fit.likeness
        else:
            plan = fitter.tracking if self.is_steady and last.innovation < _GENTLE else fitter.both_colours
            fit = fitter.run(plan, frame, last.shape, move, last.view)
        if self._second_passes and fitter.has_shortcuts:  # Format 1 tracks as it did.
            self._second_passes -= 1
            first, fit = fit, fitter.run(fitter.both_colours, frame, fit.shape, 0j, fit.view)
        if fitter.checks_jaw and fit.logit > CLEAR_LOGIT:
            fit = self._jaw.better_fit(fitter, frame, fit, self.since_verified) or fit
        fit, likeness = self._restart(fit, last)
        if first:
            fit = fit._replace(convergence=first.convergence.followed_by(fit.convergence))
        return fit, likeness

    def _looks_as_verified(self, fit: ScoredFit) -> bool:
        return fit is not self._verified and (likeness_between(fit, self._verified) or 0) > _AS_VERIFIED

    def _restart(self, verified: ScoredFit, last: ScoredFit) -> tuple[ScoredFit, float | None]:
        self.since_verified, self._calm_until = 0.0, _VERIFY_CALM_EVERY
        self._verified = self._whole = self._gentle = verified
        self.is_steady = _is_clear_and_unchanged(verified, likeness := likeness_between(verified, last))
        if self.is_steady:
            self._second_passes = 0
        return verified, likeness
