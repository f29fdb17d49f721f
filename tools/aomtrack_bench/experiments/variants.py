"""Fitters as the first paper has them, to measure our departures against."""

from collections.abc import Sequence
from typing import Any

from aomtrack.fitting import aam, project_out
from aomtrack.fitting.levels import CoarseToFine, Method, Schedule
from aomtrack.fitting.protocol import Fitter
from aomtrack.model.appearance import AppearanceModel
from aomtrack.model.model import Model

_HARD = {"softness": 0, "gain": 0.3}  # Hard projection leaves a small Hessian, so full steps overshoot.


def variants(model: Model) -> dict[str, Fitter]:
    def vary(appearances: Sequence[AppearanceModel], schedules: Sequence[Schedule], **changes: Any) -> Fitter:
        changed = [schedule._replace(**changes) for schedule in schedules]
        return CoarseToFine(model.shape, appearances, changed, Method.PROJECT_OUT)

    return {
        "project-out, compositional": vary(model.appearances, project_out.SCHEDULES, compositional=True),
        "project-out, hard projection": vary(model.appearances, project_out.SCHEDULES, **_HARD),
        "aam, hard projection": vary(model.grey_appearances, aam.SCHEDULES, **_HARD),
    }
