"""`alternating`: the first paper's AOM-A. Each iteration aligns the face with its own reconstruction."""

from aomtrack.fitting.analytic import CoarseToFine
from aomtrack.fitting.gauss_newton import Method, Schedule
from aomtrack.model.model import Model

SCHEDULES = (
    Schedule(parameters=12, iterations=10, tolerance=0.3, prior=90, softness=250, gain=1.3),
    Schedule(parameters=16, iterations=3, tolerance=0.2, prior=60, softness=30, gain=1.5),
    Schedule(parameters=32, iterations=2, tolerance=0.1, prior=60, softness=30, gain=1.2),
)


class Alternating(CoarseToFine):
    def __init__(self, model: Model) -> None:
        super().__init__(model, SCHEDULES, Method.ALTERNATING)
