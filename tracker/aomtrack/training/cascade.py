"""The cascade's three sets of stages, and the starts that each learns from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.judge import WARM_MODES
from aomtrack.landmarks import LOWER_INNER_LIP, LOWER_LIP, POINT_COUNT, UPPER_INNER_LIP, UPPER_LIP
from aomtrack.model.shape import ShapeModel
from aomtrack.model.stages import Stages
from aomtrack.training.stages import Plan, Shapes, fold_of, learn_stages
from aomtrack.training.warping import JAW_DROP, Example

# fmt: off
SPARSE = (0, 3, 6, 10, 13, 16, 19, 24, 27, 30, 36, 45, 48, 51, 54, 57)
MEDIUM = (0, 2, 4, 6, 8, 10, 12, 14, 16, 17, 19, 21, 22, 24, 26, 27,
          30, 31, 33, 35, 36, 39, 42, 45, 48, 50, 52, 54, 56, 58, 62, 66)
# fmt: on
DENSE = tuple(point for point in range(POINT_COUNT) if point not in (28, 33, 60, 64))

_APPROACH = (Plan(SPARSE, 6.5, 0.01), Plan(MEDIUM, 8.5, 0.01), Plan(MEDIUM, 11, 0.02))
_TRACKING = (
    *(Plan(MEDIUM, density, 0.004 * density) for density in (13, 18, 24, 32)),
    *(Plan(DENSE, density, 0.0075 * density) for density in (40, 54)),
)
_POLISH = tuple(Plan(DENSE, density, 0.008 * density) for density in (16, 22, 29, 37, 47, 60))

_SHIFT, _LOG_SCALE, _ROLL = 0.16, 0.07, 0.1  # One unit of a start's error: in rms, and in radians.
_JAW_MOVES = 0.35
_MOST_GAIN = 1.15
_ASTRAY = 0.3  # The mean error, in rms, at which the tracker would have let go.


class Cascades(NamedTuple):
    approach: Stages
    stages: Stages
    polish: Stages


def learn_cascades(
    model: ShapeModel,
    clean: Sequence[Example],
    spoiled: Sequence[Example],
    random: np.random.Generator,
    begin: Callable[[str], Callable[[float], None]],
) -> Cascades:
    """Each set starts from the held-out results of the one before.

    Starts made from the labels would carry hints of them. Stages that learned to trust such starts
    trust their own mistakes in the next frame, and drift.
    """
    pool = [*clean, *spoiled]
    order = np.argsort([fold_of(example) for example in pool], kind="stable")
    examples = [pool[index] for index in order]
    truths = np.array([example.shape for example in examples])

    approach, rough = learn_stages(
        model, _APPROACH, examples, rough_starts(model, truths, random), begin("Coarse stages")
    )
    _, draft = learn_stages(
        model, _TRACKING, examples, _next_starts(model, rough, truths, 0.7, random), begin("Draft stages")
    )
    last_frames = np.where(random.random((len(truths), 1)) < 0.25, rough, draft)
    starts, gain = (
        _next_starts(model, last_frames, truths, 0.7, random),
        _gape_gain(draft, truths, order < len(clean)),
    )
    stages, fits = learn_stages(
        model, _TRACKING, [_gaping(example, gain) for example in examples], starts, begin("Tracking stages")
    )

    # Photos are seldom spoiled as video is, so here clean examples get two starts, and most of the rest none.
    chosen = np.repeat(
        np.arange(len(order)), np.where(order < len(clean), 2, random.random(len(order)) < 0.35)
    )
    starts = _next_starts(model, fits[chosen], truths[chosen], 0.45, random)
    polish, _ = learn_stages(
        model, _POLISH, [examples[index] for index in chosen], starts, begin("Stages for stills")
    )
    return Cascades(approach, stages, polish)


def _gape_gain(fits: Shapes, truths: Shapes, chosen: NDArray[np.bool_]) -> float:
    """Regression shrinks a mouth's opening towards the usual one. This factor on the labels undoes that."""
    fitted, labelled = (
        abs(shapes[:, LOWER_LIP] - shapes[:, UPPER_LIP])[chosen] / truths[chosen].std(axis=1)
        for shapes in (fits, truths)
    )
    (variance, covariance), _ = np.cov(labelled, fitted)
    return float(np.clip(variance / max(covariance, 1e-12), 1, _MOST_GAIN))


def _gaping(example: Example, gain: float) -> Example:
    shape = example.shape.copy()
    extra = (shape[LOWER_INNER_LIP] - shape[UPPER_INNER_LIP]) * (gain - 1) / 2
    shape[LOWER_INNER_LIP] += extra
    shape[UPPER_INNER_LIP] -= extra
    return example._replace(shape=shape)


def rough_starts(
    model: ShapeModel, truths: Shapes, random: np.random.Generator, spreads: tuple[float, float] = (0.7, 2.4)
) -> Shapes:
    """Starts as a detector or a sudden jump would give them: at most a blurred idea of the shape."""
    column, own = (len(truths), 1), model.parameters(truths)[:, :WARM_MODES]
    blurred = own * 0.9 * np.sqrt(random.random(column)) + 0.35 * random.permutation(own)
    spread = np.exp(random.uniform(np.log(spreads[0]), np.log(spreads[1]), column))
    return _displaced(model, truths, model.instance(blurred * (random.random(column) > 0.3)), spread, random)


def _next_starts(
    model: ShapeModel, fits: Shapes, truths: Shapes, spread: float, random: np.random.Generator
) -> Shapes:
    """The warm starts that `fits` would give in the next frame, once the face has moved a little."""
    axes, column = model.placement(fits)[1], (len(fits), 1)
    # The jaw can drop or close in one frame, so some starts take most of another face's gap between the lips.
    gaps = ((fits[:, [LOWER_LIP]] - fits[:, [UPPER_LIP]]) / axes).imag
    drops = (
        (random.permutation(gaps) - gaps)
        * np.sqrt(random.random(column))
        * (random.random(column) < _JAW_MOVES)
    )
    warm = model.instance(model.parameters(fits + 1j * axes * drops * JAW_DROP)[:, :WARM_MODES])
    starts = _displaced(model, fits, warm, spread * random.random(column), random)
    astray = ~(abs(fits - truths).mean(axis=1) < _ASTRAY * truths.std(axis=1))
    return np.where(astray[:, None], rough_starts(model, truths, random, (0.5, 1)), starts)


def _displaced(
    model: ShapeModel,
    places: Shapes,
    upright: Shapes,
    spread: NDArray[np.float64],
    random: np.random.Generator,
) -> Shapes:
    across, down, scale, roll = random.normal(size=(4, *spread.shape)) * spread
    origins, axes = model.placement(places)
    return origins + axes * (
        np.exp(_LOG_SCALE * scale + 1j * _ROLL * roll) * upright + _SHIFT * (across + 1j * down)
    )
