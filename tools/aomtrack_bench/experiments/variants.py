"""Fitters as the first paper has them, to measure our departures against."""

from collections.abc import Sequence
from typing import Any

from aomtrack.fitting import aam, project_out
from aomtrack.fitting.analytic import CoarseToFine
from aomtrack.fitting.gauss_newton import Method, Schedule
from aomtrack.fitting.protocol import Fitter
from aomtrack.model.model import Model

_HARD: dict[str, Any] = {
    "softness": 0,
    "gain": 0.3,
}  # Hard projection leaves a small Hessian, so full steps overshoot.


def variants(model: Model) -> dict[str, Fitter]:
    def vary(schedules: Sequence[Schedule], grey: bool = False, **changes: Any) -> Fitter:
        changed = [schedule._replace(**changes) for schedule in schedules]
        return CoarseToFine(model, changed, Method.PROJECT_OUT, grey=grey)

    return {
        "project-out, compositional": vary(project_out.SCHEDULES, compositional=True),
        "project-out, hard projection": vary(project_out.SCHEDULES, **_HARD),
        "aam, hard projection": vary(aam.SCHEDULES, grey=True, **_HARD),
    }
