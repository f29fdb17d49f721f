"""`alternating`: the first paper's AOM-A. Each iteration aligns the face with its own reconstruction."""

from aomtrack.fitting.levels import CoarseToFine, Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=10, iterations=10, tolerance=0.3, prior=30),
    Schedule(parameters=16, iterations=6, tolerance=0.2, prior=30),
    Schedule(parameters=24, iterations=4, tolerance=0.1, prior=30),
)


class Alternating(CoarseToFine):
    def __init__(self, model: Model) -> None:
        super().__init__(model.shape, model.appearances, SCHEDULES, Method.ALTERNATING)
