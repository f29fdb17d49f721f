"""What every fitter takes and gives."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from aomtrack.convergence import Convergence
from aomtrack.detection.proposals import Region
from aomtrack.kernels.shapes import Shape

_LOOSENESS_WEIGHT = 0.7
_LOW_CORRELATION, _CORRELATION_WEIGHT = 0.5, 60.0  # Fewer than one face in a hundred has less.


class ScoredFit(NamedTuple):
    """A fit, and what the verifier and the AOM make of it."""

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
    signals: NDArray[np.float32]
    """What the blendshape model read. A fit with no finish has none."""
    confidence: float
    """In [0, 1], and one half where tracking stops."""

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


class Fitter(Protocol):
    """Made from a `Model`. It keeps no state between fits, so threads can share it."""

    def fit(self, frame: NDArray[np.uint8], start: Shape) -> ScoredFit:
        """Fit a checked frame from a rough start."""

    def follow(self, frame: NDArray[np.uint8], last: Shape, move: complex = 0j, view: int = -1) -> ScoredFit:
        """Warm-start from an earlier fit's shape, moved by `move`. That fit's `view` is favoured."""

    def take_over(self, frame: NDArray[np.uint8], found: ScoredFit) -> ScoredFit:
        """This fitter's own fit of a face that the cascade has just found."""
