"""Telling people apart by their looks. Looks stay in memory: nothing here is written or sent."""

import functools
from collections import deque

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting import cascade_for
from aomtrack.fitting.cascade import FINISH_LEVEL
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.kernels.arena import side_by_side
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.linearisation import Subspace
from aomtrack.kernels.looks import PLANES, REFERENCES, SHAPE, SIGNATURE, look_of, weigh
from aomtrack.kernels.pinned import Pinned
from aomtrack.kernels.reading import FRAME
from aomtrack.landmarks import POINT_COUNT
from aomtrack.luma import Chroma
from aomtrack.model.file import load_same_person_model
from aomtrack.model.model import Model
from aomtrack.model.quantising import quantise
from aomtrack.model.same_person import SamePersonModel

Look = NDArray[np.float32]
"""Laid out as in `aomtrack.kernels.looks`. Only looks in one view can be compared."""

_NO_CHROMA = Chroma(np.empty((0, 0), np.uint8), np.empty((0, 0), np.uint8), is_full_range=True)
_MOST_LOOKS = 30  # That a usual look is the mean of. Past them it follows slowly, as the light changes.


class Sighting:
    """A face in a frame, and its look in each view that it has been compared in."""

    def __init__(self, recogniser: "Recogniser", frame: NDArray[np.uint8], fit: ScoredFit) -> None:
        self.fit, self._frame, self._recogniser = fit, frame, recogniser
        # The score was learned on the cascade's fits. On looser ones it takes strangers for each other.
        is_learned = fit.convergence.stages > 0
        self._precise = fit if is_learned else recogniser.cascade.follow(frame, fit.shape, 0j, fit.view)
        self._looks = {self._precise.view: recogniser.look(frame, self._precise)}
        self.look = self.look_in(fit.view)
        """In the fit's own view."""

    def look_in(self, view: int) -> Look:
        if view not in self._looks:
            in_view = self._recogniser.cascade.in_view(self._frame, self._precise, view)
            self._looks[view] = self._recogniser.look(self._frame, in_view)
        return self._looks[view]

    def weigh(self, gallery: "Gallery", distance: float, seconds: float) -> tuple[float, NDArray[np.float32]]:
        """The log odds that this is the gallery's person, and the evidence that they rest on.

        That person was last seen `seconds` ago, and was expected `distance` rms from this face.
        """
        (last_view, last), (recent_view, recent), view = (
            gallery.last,
            gallery.recent,
            gallery.nearest_view(self),
        )
        looks, recogniser = (
            (self.look_in(last_view), self.look_in(recent_view), self.look_in(view)),
            self._recogniser,
        )
        return recogniser.weigh(
            recogniser.weights, looks, (last, recent, gallery.usual[view]), distance, seconds
        )


class Gallery:
    """What one person looks like: when last seen, a little before that, and usually, in each view."""

    def __init__(self, first: Sighting) -> None:
        self.usual: dict[int, Look] = {}
        self._counts: dict[int, int] = {}
        self._on_trial = deque[tuple[int, Look]]()
        self.see(first)
        self.recent = self.last

    def see(self, sighting: Sighting) -> None:
        view, look = self.last = sighting.fit.view, sighting.look
        if view not in self.usual:
            self.usual[view], self._counts[view] = look, 1

    def doubt(self) -> None:
        """The track has ended on someone else, so its latest looks may be partly theirs."""
        self._on_trial.clear()
        self.last = self.recent
        self.usual = {
            view: look for view, look in self.usual.items() if self._counts[view] > 1 or view == self.last[0]
        }

    def turn(self) -> bool:
        """Put the last look on trial, and learn the one that has stood for two turns.

        The face has stayed this person's since then, so that look was not half of a dissolve. Returns whether
        the number of looks in its view has just doubled.
        """
        self._on_trial.append(self.last)
        return len(self._on_trial) > 2 and self.learn(*self._on_trial.popleft()).bit_count() == 1

    def learn(self, view: int, look: Look) -> int:
        """Returns how many looks that view's usual one has taken in."""
        self.recent, count = (view, look), self._counts[view] + 1
        self.usual[view] = self.usual[view] + (look - self.usual[view]) / min(count, _MOST_LOOKS)
        self._counts[view] = count
        return count

    def nearest_view(self, sighting: Sighting) -> int:
        if sighting.fit.view in self.usual:
            return sighting.fit.view
        shape = sighting.look[SHAPE:SIGNATURE]
        return min(
            self.usual, key=lambda view: float(np.linalg.norm(self.usual[view][SHAPE:SIGNATURE] - shape))
        )


class Recogniser:
    """The same-person score, for one face model's fits. It keeps no state."""

    def __init__(self, model: Model, weights: SamePersonModel) -> None:
        self.cascade, self.weights = cascade_for(model), Pinned([side_by_side(weights)])
        # The fit has just read each view's leading components, so they are in the processor's cache.
        leading = [solver.subspace for solver in self.cascade.solvers]
        others = [
            Subspace(
                *quantise(view.appearances[FINISH_LEVEL].components[len(first.codes) :].astype(np.float32))
            )
            for view, first in zip(model.views, leading, strict=False)
        ]
        self._subspaces = Pinned(list(zip(leading, side_by_side(others), strict=False)))
        shape, floats = np.empty(POINT_COUNT, complex), np.empty(0, np.float32)
        self._look_of = bound(look_of, FRAME, PLANES, shape, floats, 0.0, self._subspaces, 0, floats)
        self.weigh = bound(weigh, self.weights, *[(floats,) * REFERENCES] * 2, 0.0, 0.0)

    def look(self, frame: NDArray[np.uint8], fit: ScoredFit) -> Look:
        chroma = getattr(frame, "chroma", None) or _NO_CHROMA
        return self._look_of(
            frame, chroma, fit.shape, fit.visibility, fit.logit, self._subspaces, fit.view, fit.features
        )


def have_same_looks(first: Model, second: Model) -> bool:
    """Whether two models' looks can be compared, as a personal model's can with its generic one's."""
    ours, theirs = (
        [view.appearances[FINISH_LEVEL].components for view in each.views] for each in (first, second)
    )
    return first is second or (len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs)))


@functools.lru_cache(maxsize=2)
def recogniser_for(model: Model) -> Recogniser:
    return Recogniser(model, load_same_person_model())
