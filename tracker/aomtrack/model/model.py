"""Everything that training learns."""

from dataclasses import dataclass

from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.checks import require
from aomtrack.model.detector import Detector, Verifier
from aomtrack.model.head import Head
from aomtrack.model.personal import PersonalModel
from aomtrack.model.shape import ShapeModel
from aomtrack.model.stages import Stages

APPEARANCE_DENSITIES = (10.0, 16.0, 24.0)
"""The appearance models' pixels per rms, coarse to fine."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Never changed once made, so trackers on any number of threads can share one."""

    shape: ShapeModel
    appearances: tuple[AppearanceModel, ...]
    approach: Stages
    """Coarse stages that bring a rough start near."""
    stages: Stages
    """The stages that every frame runs."""
    polish: Stages
    """A second, larger set, learned from cleaner pictures, that still images can afford."""
    detector: Detector
    verifier: Verifier
    head: Head
    grey_appearances: tuple[AppearanceModel, ...] = ()
    """For the `aam` baseline."""
    personal: PersonalModel | None = None

    def check(self) -> None:
        """Raise ValueError unless the kernels can safely use every array."""
        require(
            len(self.appearances) == len(APPEARANCE_DENSITIES), "it has the wrong number of appearance models"
        )
        self.shape.check()
        self.detector.check()
        self.verifier.check()
        self.head.check()
        for appearance in self.appearances:
            appearance.check()
        for grey in self.grey_appearances:
            grey.check(channels=1)
        if self.personal:
            self.personal.check(len(self.shape.basis))
        for stages in (self.approach, self.stages, self.polish):
            stages.check(len(self.shape.basis))
