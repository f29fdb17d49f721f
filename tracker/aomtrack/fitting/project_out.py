"""`project-out`: the first paper's AOM-PO. The template is the first component, so the Hessian is fixed."""

from aomtrack.fitting.analytic import CoarseToFine
from aomtrack.fitting.gauss_newton import Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=10, iterations=20, tolerance=0.3, prior=240, softness=250, gain=0.8),
    Schedule(parameters=20, iterations=10, tolerance=0.2, prior=120, softness=250, gain=1),
    Schedule(parameters=48, iterations=10, tolerance=0.1, prior=120, softness=30, gain=0.8),
)


class ProjectOut(CoarseToFine):
    def __init__(self, model: Model) -> None:
        super().__init__(model, SCHEDULES, Method.PROJECT_OUT)
