"""The fitters, by name. Importing this does not import Numba."""

import functools
import importlib
from typing import TYPE_CHECKING, cast

from aomtrack.config import check_fitter_name

if TYPE_CHECKING:
    from aomtrack.fitting.cascade import CascadeFitter
    from aomtrack.fitting.protocol import Fitter
    from aomtrack.model.model import Model

_CLASSES = {
    "cascade": "cascade.CascadeFitter",
    "project-out": "project_out.ProjectOut",
    "alternating": "alternating.Alternating",
    "simultaneous": "simultaneous.Simultaneous",
    "aam": "aam.Aam",
}


def fitter_for(name: str, model: "Model") -> "Fitter":
    """The named fitter, with its matrices precomputed for `model`."""
    check_fitter_name(name)
    return _fitter(name, model)


@functools.lru_cache(maxsize=16)
def _fitter(name: str, model: "Model") -> "Fitter":
    module, _, class_name = _CLASSES[name].partition(".")
    fitter: Fitter = getattr(importlib.import_module(f"aomtrack.fitting.{module}"), class_name)(model)
    return fitter


def cascade_for(model: "Model") -> "CascadeFitter":
    return cast("CascadeFitter", fitter_for("cascade", model))
