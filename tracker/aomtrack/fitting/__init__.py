"""The fitters, by name. Importing this does not import Numba."""

import functools
import importlib
from typing import TYPE_CHECKING

from aomtrack.errors import AomtrackError

if TYPE_CHECKING:
    from aomtrack.fitting.protocol import Fitter
    from aomtrack.model.model import Model

_CLASSES = {
    "cascade": "cascade.Cascade",
    "project-out": "project_out.ProjectOut",
    "alternating": "alternating.Alternating",
    "simultaneous": "simultaneous.Simultaneous",
    "aam": "aam.Aam",
}

FITTER_NAMES = tuple(_CLASSES)


@functools.lru_cache(maxsize=16)
def fitter_for(name: str, model: "Model") -> "Fitter":
    """The named fitter, with its matrices precomputed for `model`."""
    if name not in _CLASSES:
        raise AomtrackError(f"There is no fitter {name!r}; choose from {', '.join(FITTER_NAMES)}.")
    module, _, class_name = _CLASSES[name].partition(".")
    fitter: Fitter = getattr(importlib.import_module(f"aomtrack.fitting.{module}"), class_name)(model)
    return fitter
