"""Telling people apart by their looks. Signatures stay in memory: nothing here is written or sent."""

import functools
import itertools
from collections import Counter

import numpy as np
from numpy.typing import NDArray

from aomtrack.fitting.cascade import FINISH_LEVEL
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.kernels.linearisation import Subspace
from aomtrack.kernels.signatures import CODE_UNIT, best_likeness, code_of, signature_of, signature_product
from aomtrack.model.model import Model
from aomtrack.model.quantising import quantise

MATCH = 0.38
"""The likeness at which a face is a known person's, wherever it is."""
MATCH_IN_PLACE = 0.26
"""The same, for a face that is where that person was about to be."""
MATCH_AT_A_CUT = 0.33
"""The same, for a face that changed from one frame to the next without turning."""

_MATCH_OF_A_HALF = 0.38
_NOVEL = 0.8  # A signature this like one in the gallery adds nothing to it.
_SAME_LOOK = 0.9  # One this like the last that was offered is not even compared.
_GALLERY_SIZE = 16  # For each view.
_CODE_UNITS = np.full(_GALLERY_SIZE, CODE_UNIT, np.float32)
_MOST_PEOPLE = 256  # Of those who have left; the one who left first is forgotten.
_CLEAR_LEAD = 0.08  # Over the next most alike, unless the likeness is beyond doubt.
_BEYOND_DOUBT = 0.6


@functools.lru_cache(maxsize=4)
def _subspaces(model: Model) -> list[Subspace]:
    appearances = (view.appearances[FINISH_LEVEL] for view in model.views)
    return [Subspace(*quantise(appearance.components.astype(np.float32))) for appearance in appearances]


def likeness_between(fit: ScoredFit, other: ScoredFit) -> float | None:
    """Of two fits' signatures, roughly, if they are in the same view."""
    if fit.view != other.view:
        return None
    return signature_product(fit.features, fit.coefficients, other.features, other.coefficients)


class Signatures:
    """Makes a fit's signature, with every component of its view taken out."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._last: tuple[ScoredFit, NDArray[np.float32]] | None = None

    def of(self, fit: ScoredFit) -> NDArray[np.float32]:
        if self._last is None or self._last[0] is not fit:
            self._last = fit, signature_of(_subspaces(self.model)[fit.view], fit.features)
        return self._last[1]

    def share_a_half(self, first: ScoredFit, second: ScoredFit) -> bool:
        """Whether the faces' upper halves match, or their lower. A moving hand swamps a whole signature."""
        one, other = (self.of(fit).reshape(2, 2, -1) for fit in (first, second))  # Channel, half and pixel.
        lengths = np.sqrt((one**2).sum(axis=(0, 2)) * (other**2).sum(axis=(0, 2)))
        return bool(((one * other).sum(axis=(0, 2)) > _MATCH_OF_A_HALF * lengths).any())


class Person:
    """An id, and a gallery of signatures for each view: only like poses can be compared."""

    def __init__(self, number: int, signatures: Signatures) -> None:
        self.id, self.last_seen, self.signatures = number, 0.0, signatures
        self.looks = Counter[int]()
        """How many signatures of each view were offered."""
        self.compared: ScoredFit | None = None  # The last fit that was held against the gallery.
        self._galleries: dict[int, NDArray[np.int8]] = {}

    def likeness(self, fit: ScoredFit) -> float | None:
        """From -1 to 1, or None if this person was never seen in the fit's view."""
        gallery = self._galleries.get(fit.view)
        return None if gallery is None else best_likeness(gallery, _CODE_UNITS, self.signatures.of(fit))

    def remember(self, fit: ScoredFit) -> None:
        self.looks[fit.view] += 1
        if self.compared and (likeness_between(fit, self.compared) or 0) > _SAME_LOOK:
            return
        self.compared = fit
        if (self.likeness(fit) or 0) < _NOVEL:
            code = code_of(self.signatures.of(fit))
            gallery = self._galleries.get(fit.view, code[:0])
            if len(gallery) < _GALLERY_SIZE:
                self._galleries[fit.view] = np.concatenate([gallery, code])
                return
            # The older half changes slowly, so that a hand over the face cannot wipe the gallery.
            turns, rest = divmod(self.looks[fit.view], 8)
            slot = _GALLERY_SIZE // 2 if rest else turns % (_GALLERY_SIZE // 2)
            gallery[slot:-1], gallery[-1:] = gallery[slot + 1 :], code

    def forget_looks(self) -> None:
        self._galleries.clear()
        self.compared = None


class Identities:
    """Gives out ids, and knows the people who are not in view."""

    def __init__(self, model: Model) -> None:
        self.signatures = Signatures(model)
        self.absent: dict[int, Person] = {}
        self._ids = itertools.count()

    def new(self) -> Person:
        return Person(next(self._ids), self.signatures)

    def left(self, person: Person, pinned: int | None) -> None:
        self.absent[person.id], person.compared = person, None
        if len(self.absent) > _MOST_PEOPLE:
            del self.absent[next(number for number in self.absent if number != pinned)]

    def recognise(self, fit: ScoredFit, seen_before: float) -> Person | None:
        """Who this clearly is, of those who have been absent since before that time."""
        ranked = sorted(
            (person.likeness(fit) or 0, person.id)
            for person in self.absent.values()
            if person.last_seen < seen_before
        )
        (second, _), (best, number) = [(0.0, 0), (0.0, 0), *ranked][-2:]
        return self.absent[number] if best > max(MATCH, min(second + _CLEAR_LEAD, _BEYOND_DOUBT)) else None
