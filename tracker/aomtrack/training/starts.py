"""The starts that the stages learn from: as a detector gives them, and as the last frame does."""

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import JAW_DROP, LOWER_LIP, UPPER_LIP
from aomtrack.model.cascade import WARM_MODES
from aomtrack.model.shape import SIMILARITY_MODES, ShapeModel

Shapes = NDArray[np.complex128]

_SHIFT, _LOG_SCALE, _ROLL = 0.16, 0.07, 0.1  # One unit of a start's error: in rms, and in radians.
_POSE = slice(SIMILARITY_MODES, SIMILARITY_MODES + 2)  # These two modes together follow the yaw.
_WRONG_POSE, _JAW_MOVES, _YAW_JUMPS = 0.12, 0.35, 0.3  # Shares of the starts.
_TURN = np.array([0.3, 0.3, 0.2])  # How far the leading parameters may move from one frame to the next.
_UNSEEN_ERROR = 0.15  # In each parameter: a new face is fitted less well than those that were learned from.


def rough_starts(
    model: ShapeModel, truths: Shapes, random: np.random.Generator, spreads: tuple[float, float] = (0.5, 2.2)
) -> Shapes:
    """Starts as a detector or a sudden jump gives them: about the yaw, and at most a blur of the shape."""
    column, own = (len(truths), 1), model.parameters(truths)[:, :WARM_MODES]
    kept = 0.9 * np.sqrt(random.random(column)) * (random.random(column) < 0.5)
    blurred = own * kept + 0.3 * random.permutation(own) * (kept > 0)
    pose = (
        own[:, _POSE] * random.uniform(0.5, 1.05, column)
        + random.normal(0, 0.25, (len(own), 2)) * model.deviations[_POSE]
    )
    wrong = random.permutation(own)[:, _POSE] * random.random(column)
    blurred[:, _POSE] = np.where(random.random(column) < _WRONG_POSE, wrong, pose)
    return displaced(
        model,
        truths,
        model.instance(blurred),
        np.exp(random.uniform(np.log(spreads[0]), np.log(spreads[1]), column)),
        random,
    )


def next_starts(model: ShapeModel, fits: Shapes, random: np.random.Generator) -> Shapes:
    """The warm starts that `fits` would give in the next frame, once the face has moved a little.

    Starts made from the labels would carry hints of them. Stages that learned to trust such starts
    trust their own mistakes in the next frame, and drift.
    """
    axes, column = model.placement(fits)[1], (len(fits), 1)
    # The jaw can drop or close in one frame, so some starts take most of another face's gap between the lips.
    gaps = ((fits[:, [LOWER_LIP]] - fits[:, [UPPER_LIP]]) / axes).imag
    drops = (
        (random.permutation(gaps) - gaps)
        * np.sqrt(random.random(column))
        * (random.random(column) < _JAW_MOVES)
    )
    warm = model.parameters(fits + 1j * axes * drops * JAW_DROP)[:, :WARM_MODES]
    modes = warm[:, SIMILARITY_MODES:]
    modes += random.normal(0, _UNSEEN_ERROR, modes.shape) * random.random(column)
    modes[:, : len(_TURN)] += random.normal(0, _TURN, (len(fits), len(_TURN))) * random.random(column) ** 2
    return displaced(model, fits, model.instance(warm), 0.7 * random.random(column), random)


def turned_back(model: ShapeModel, fits: Shapes, random: np.random.Generator) -> Shapes:
    """`fits`, of which some have another yaw, as before a head jumped round. Most have less."""
    (origins, axes), parameters, column = model.placement(fits), model.parameters(fits), (len(fits), 1)
    parameters[:, _POSE] *= np.where(random.random(column) < _YAW_JUMPS, random.uniform(0.5, 1.2, column), 1)
    return origins + axes * model.instance(parameters)


def recovered(
    model: ShapeModel, fits: Shapes, truths: Shapes, limit: float, random: np.random.Generator
) -> Shapes:
    """`fits`, with a fresh start in place of each that is over `limit` rms astray."""
    astray = ~(abs(fits - truths).mean(axis=1) < limit * truths.std(axis=1))
    fresh = displaced(
        model, truths, model.instance(model.parameters(truths)[:, :8]), np.full((len(fits), 1), 0.5), random
    )
    return np.where(astray[:, None], fresh, fits)


def displaced(
    model: ShapeModel,
    places: Shapes,
    upright: Shapes,
    spread: NDArray[np.float64],
    random: np.random.Generator,
) -> Shapes:
    """The `upright` shapes, put where the shapes `places` are, with `spread` units of error."""
    across, down, scale, roll = random.normal(size=(4, *spread.shape)) * spread
    origins, axes = model.placement(places)
    return origins + axes * (
        np.exp(_LOG_SCALE * scale + 1j * _ROLL * roll) * upright + _SHIFT * (across + 1j * down)
    )
