"""`aam`: the first paper's baseline, AAM-PO. It is `project-out` on grey levels (equation 3)."""

from aomtrack.errors import ModelError
from aomtrack.fitting.analytic import CoarseToFine
from aomtrack.fitting.gauss_newton import Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=8, iterations=12, tolerance=0.3, prior=240, softness=180, gain=0.65),
    Schedule(parameters=16, iterations=8, tolerance=0.2, prior=240, softness=60, gain=0.6),
    Schedule(parameters=48, iterations=10, tolerance=0.1, prior=120, softness=30, gain=0.5),
)


class Aam(CoarseToFine):
    def __init__(self, model: Model) -> None:
        if any(len(view.grey_appearances) != len(SCHEDULES) for view in model.views):
            raise ModelError("This model has no grey-level appearance, which the aam fitter needs.")
        super().__init__(model, SCHEDULES, Method.PROJECT_OUT, grey=True)
