"""Everything that training learns."""

from dataclasses import dataclass
from typing import NamedTuple

from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.cascade import Cascade, Network
from aomtrack.model.checks import require
from aomtrack.model.detector import NetworkDetector
from aomtrack.model.head import Head
from aomtrack.model.layout import VERIFIER_OUTPUTS
from aomtrack.model.personal import PersonalModel
from aomtrack.model.shape import ShapeModel
from aomtrack.model.thresholds import Thresholds

APPEARANCE_RESOLUTIONS = (10.0, 16.0, 24.0)
"""The appearance models' pixels per rms, coarse to fine."""


class View(NamedTuple):
    """An AOM of the part of the face that is seen over one range of yaws."""

    shape: ShapeModel
    appearances: tuple[AppearanceModel, ...]
    grey_appearances: tuple[AppearanceModel, ...] = ()
    """For the `aam` baseline."""

    def check(self) -> None:
        count = len(APPEARANCE_RESOLUTIONS)
        require(len(self.appearances) == count, "it has the wrong number of appearance models")
        self.shape.check()
        for appearance in self.appearances:
            appearance.check()
        for grey in self.grey_appearances:
            grey.check(channels=1)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Never changed once made, so trackers on any number of threads can share one."""

    views: tuple[View, ...]
    """The frontal view comes first."""
    cascade: Cascade
    verifier: Network
    head: Head
    detector: NetworkDetector
    thresholds: Thresholds
    personal: PersonalModel | None = None
    """Of the frontal view."""
    rigid_head: int = 0
    """1 if pose is solved on `head` as it is, and not on a head that is learned for each person."""

    def __deepcopy__(self, _: object) -> "Model":
        return self

    @property
    def shape(self) -> ShapeModel:
        """The frontal view's shape model."""
        return self.views[0].shape

    def check(self) -> None:
        """Raise ValueError unless the kernels can safely use every array."""
        require(self.views, "it has no appearance model")
        for part in (*self.views, self.cascade, self.head, self.detector, self.thresholds):
            part.check()  # type: ignore[attr-defined]
        self.verifier.check(len(self.cascade.shape.basis), VERIFIER_OUTPUTS)
        if self.personal:
            self.personal.check(len(self.shape.basis))
