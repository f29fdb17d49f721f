"""`simultaneous`: each iteration solves for the shape and the appearance together (section 3.2)."""

from aomtrack.fitting.analytic import CoarseToFine
from aomtrack.fitting.gauss_newton import Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=12, iterations=10, tolerance=0.3, prior=120, softness=250, gain=1),
    Schedule(parameters=16, iterations=6, tolerance=0.2, prior=60, softness=30, gain=1),
    Schedule(parameters=32, iterations=4, tolerance=0.1, prior=60, softness=30, gain=1),
)


class Simultaneous(CoarseToFine):
    def __init__(self, model: Model) -> None:
        super().__init__(model, SCHEDULES, Method.SIMULTANEOUS)
