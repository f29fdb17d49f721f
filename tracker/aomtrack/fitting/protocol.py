"""What every fitter takes and gives."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.detection.proposals import Region
from aomtrack.kernels.shapes import Shape

DROP = -3.0
"""The verifier's logit under which tracking stops."""

_LOOSENESS_WEIGHT = 0.7
_LOW_CORRELATION, _CORRELATION_WEIGHT = 0.5, 60.0  # Fewer than one face in a hundred has less.
_LOGITS_PER_CONFIDENCE = 10.0


class ScoredFit(NamedTuple):
    """A fit, and what the verifier and the AOM make of it. In a track, the verifier's part may be older."""

    convergence: Convergence
    region: Region
    logit: float
    """That it lies on a face."""
    closeness: float
    """The logit that its points are close to the true ones: within an NME of about 8."""
    visibility: NDArray[np.float32]
    view: int
    features: NDArray[np.float32]
    """z: the shape-free orientations, in that view's reference frame."""
    coefficients: NDArray[np.float32]
    """Φ_Zᵀz, for the leading components."""
    signals: NDArray[np.float32]
    """What the blendshape model read. A fit with no finish has none."""
    innovation: float
    """The furthest that any point is from where it was expected, in rms. Infinite at the frame's edge."""
    likeness: float
    """Of its signature to the last fit's. It is 0 if none was given, or that is in another view."""

    @property
    def shape(self) -> Shape:
        return self.convergence.shapes[-1]

    @property
    def seen(self) -> Region:
        """Centred on the points in view. Two fits that share those points are on one face."""
        weights = self.visibility + 0.05
        return Region(complex(weights.dot(self.shape) / weights.sum()), self.region.radius)

    @property
    def merit(self) -> float:
        """The logit, less something if the fit is loose or the AOM doubts it, as on animals and clutter."""
        doubt = max(_LOW_CORRELATION - self.convergence.correlation, 0)
        return self.logit + _LOOSENESS_WEIGHT * min(self.closeness, 0) - _CORRELATION_WEIGHT * doubt

    @property
    def confidence(self) -> float:
        """In [0, 1], and one half where tracking stops."""
        close = 0.5 + 0.5 * math.tanh(self.closeness / 2)
        return 0.5 + 0.5 * math.tanh((self.logit - DROP) / _LOGITS_PER_CONFIDENCE) * close


class Fitter(Protocol):
    """Made from a `Model`. It keeps no state between fits, so threads can share it."""

    def fit(self, frame: NDArray[np.uint8], start: Shape) -> ScoredFit:
        """Fit a checked frame from a rough start."""

    def follow(self, frame: NDArray[np.uint8], last: Shape, move: complex = 0j, view: int = -1) -> ScoredFit:
        """Warm-start from an earlier fit's shape, moved by `move`. That fit's `view` is favoured."""
