"""`project-out`: the first paper's AOM-PO. The template is the first component, so the Hessian is fixed."""

from aomtrack.fitting.levels import CoarseToFine, Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=10, iterations=10, tolerance=0.3, prior=30),
    Schedule(parameters=16, iterations=10, tolerance=0.2, prior=30),
    Schedule(parameters=24, iterations=10, tolerance=0.1, prior=30),
)


class ProjectOut(CoarseToFine):
    def __init__(self, model: Model) -> None:
        super().__init__(model.shape, model.appearances, SCHEDULES, Method.PROJECT_OUT)
