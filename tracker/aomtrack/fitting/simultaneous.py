"""`simultaneous`: each iteration solves for the shape and the appearance together (section 3.2)."""

from aomtrack.fitting.levels import CoarseToFine, Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=10, iterations=10, tolerance=0.3, prior=30),
    Schedule(parameters=16, iterations=10, tolerance=0.2, prior=30),
    Schedule(parameters=24, iterations=10, tolerance=0.1, prior=30),
)


class Simultaneous(CoarseToFine):
    def __init__(self, model: Model) -> None:
        super().__init__(model.shape, model.appearances, SCHEDULES, Method.SIMULTANEOUS)
