"""Bringing the arrays of a model in a released format, 1 or 3, to the present one."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW, LOWER_LIP, NOSE_TIP, UPPER_LIP, as_complex
from aomtrack.model.cascade import FRONTAL_MODES, WARM_MODES, Network
from aomtrack.model.layout import BOTH, DESCRIPTOR_SIZE, LANES, VERIFIER_OUTPUTS
from aomtrack.model.quantising import quantise
from aomtrack.model.thresholds import Thresholds

Arrays = Mapping[str, NDArray[Any]]

_RENAMED = (
    (r"^model\.(shape|appearances|grey_appearances)\.", r"model.views.0.\1."),
    (r"^model\.detector\.", "model.templates."),
    (r"\.frame\.density$", ".frame.resolution"),
)
_ROUTES = {"approach": "coarse", "stages": "tracking", "polish": "refinement"}
_GATED_MODES = 32
_FULL_TURN, _USUAL_GAP, _FULL_GAPE = 0.45, 0.1, 0.3  # In rms.
_CERTAIN = 12.0  # The logit of what format 1 did not estimate: that a fit is close, and its points in view.


def from_format_1(old: Arrays, shipped: Arrays) -> dict[str, NDArray[Any]]:
    """Raises KeyError, IndexError or ValueError if the arrays are not a model's."""
    new = {}
    for name, array in old.items():
        if name.startswith("model.shape."):
            new[name.replace("model.", "model.cascade.")] = array
        for pattern, replacement in _RENAMED:
            name = re.sub(pattern, replacement, name)
        new[name] = array
    gates, stages = _gates(old), list[Network]()
    for name, route in _ROUTES.items():
        converted = _stages(old, f"model.{name}", gates)
        new[f"model.cascade.{route}"] = len(stages) + np.arange(len(converted), dtype=np.int32)
        stages += converted
    networks = {f"model.cascade.stages.{index}": stage for index, stage in enumerate(stages)}
    for prefix, network in (networks | {"model.verifier": _verifier(old, gates[0])}).items():
        new |= {f"{prefix}.{field}": np.asarray(array) for field, array in network._asdict().items()}
    return from_format_3(new, shipped)


def from_format_3(old: Arrays, shipped: Arrays) -> dict[str, NDArray[Any]]:
    """A model that began in format 1 has templates for a detector, and takes the `shipped` model's."""
    is_older = "model.templates.weights" in old
    settings = {f"thresholds.{name}": value for name, value in Thresholds()._asdict().items()}
    settings |= {
        "cascade.frontal_modes": WARM_MODES if is_older else FRONTAL_MODES,
        "rigid_head": int(is_older),
    }
    new = {**old, **{f"model.{name}": np.array(value) for name, value in settings.items()}}
    if is_older:
        new |= {name: shipped[name] for name in shipped if name.startswith("model.detector.")}
    return new


def _gates(old: Arrays) -> NDArray[np.float64]:
    """(2, 1 + modes): the head's turn t and the mouth's gape m, as linear functions of [1, parameters]."""
    shapes = as_complex(np.vstack([old["model.shape.mean"][None], old["model.shape.basis"]]))
    turn = (shapes[:, NOSE_TIP] - (shapes[:, JAW[0]] + shapes[:, JAW[-1]]) / 2).real
    gape = (shapes[:, LOWER_LIP] - shapes[:, UPPER_LIP]).imag
    gape[0] -= _USUAL_GAP
    return np.array([turn / _FULL_TURN, gape / _FULL_GAPE])


def _stages(old: Arrays, prefix: str, gates: NDArray[np.float64]) -> list[Network]:
    """A stage was Δp = (R₀ + t·R₁ + m·R₂)·u, with t and m clipped to ±1: a gate for each row of R₁ and R₂."""

    def convert(index: int) -> Network:
        def part(field: str) -> NDArray[Any]:
            return old[f"{prefix}.{field}"][index]

        groups, gains = int(part("patch_counts")) // LANES, part("parameter_gains")
        modes, projections = len(gains), part("projections")[:groups]
        width = modes + projections.size // DESCRIPTOR_SIZE
        rows = np.repeat(gates, _GATED_MODES, axis=0)
        weights = np.divide(rows[:, 1:], gains, out=np.zeros((len(rows), modes)), where=gains != 0)
        codes, scales = quantise(np.pad(weights, ((0, 0), (0, width - modes))))
        return Network(
            part("anchors").reshape(-1, LANES)[:groups],
            np.full(groups, part("densities")),
            BOTH,
            projections,
            part("projection_scales")[:groups],
            np.zeros_like(part("projection_scales")[:groups]),
            0.0,
            gains,
            np.vstack([part("descents")[:, :width], codes]),
            np.r_[part("descent_scales"), scales],
            np.r_[part("biases"), rows[:, 0].astype(np.float32)],
            *quantise(np.tile(np.eye(modes, _GATED_MODES), 2)),
        )

    return [convert(index) for index in range(len(old[f"{prefix}.densities"]))]


def _verifier(old: Arrays, turn: NDArray[np.float64]) -> Network:
    """The logit was a₀ + t·a₁ + |t|·a₂, where |t| = 1 + clip(2t - 1)/2 + clip(-2t - 1)/2."""
    codes, scales, biases = (old[f"model.verifier.{field}"] for field in ("codes", "scales", "biases"))
    projections = np.pad(codes.reshape(3, -1, DESCRIPTOR_SIZE, LANES), ((0, 1), (0, 0), (0, 0), (0, 0)))
    groups, modes = projections.shape[1], len(turn) - 1
    # Each row below is a linear function of [1, parameters, projections]. Projection k sums to a_k.
    sums = np.tile(np.repeat(np.eye(3, 4), LANES, axis=1), groups)
    terms, t = np.column_stack([biases, np.zeros((3, modes)), sums]), np.pad(turn, (0, sums.shape[1]))
    one = np.eye(1, len(t))[0]
    rows = np.zeros((VERIFIER_OUTPUTS + 2 * LANES, len(t)))
    rows[0], rows[1:VERIFIER_OUTPUTS] = terms[0] + terms[2], _CERTAIN * one
    rows[VERIFIER_OUTPUTS:][:3] = terms[1], terms[2] / 2, terms[2] / 2
    rows[VERIFIER_OUTPUTS + LANES :][:3] = t, 2 * t - one, -2 * t - one
    second = np.zeros((VERIFIER_OUTPUTS, LANES))
    second[0, :3] = 1
    return Network(
        old["model.verifier.anchors"],
        old["model.verifier.densities"],
        BOTH,
        projections.swapaxes(0, 1),
        np.broadcast_to(np.pad(scales, (0, 1))[:, None], (groups, 4, LANES)),
        np.zeros((groups, 4, LANES), np.float32),
        0.0,
        np.ones(modes, np.float32),
        *quantise(rows[:, 1:]),
        rows[:, 0].astype(np.float32),
        *quantise(second),
    )
