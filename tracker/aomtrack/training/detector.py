"""Learning the detector's templates: three yaws by three rolls, with rounds of hard negatives."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.templates import SCALE_STEP, pyramid, window_for
from aomtrack.frames import face_window
from aomtrack.kernels.templates import cell_map, match_templates
from aomtrack.landmarks import JAW, NOSE_TIP
from aomtrack.model.detector import Detector
from aomtrack.model.layout import CELLS, CHANNELS, PITCH, TEMPLATE_CELLS, TEMPLATE_DENSITY, TEMPLATES
from aomtrack.model.shape import ShapeModel
from aomtrack.training.classifier import learn_classifiers
from aomtrack.training.parallel import each_random
from aomtrack.training.scenes import Image
from aomtrack.training.warping import Example

_ROLLS = np.radians([-24, 0, 24])
_TURNED = 0.2  # The nose tip's sideways offset, in rms, past which a face belongs to a side template.
_ROUNDS = 3
_NEGATIVES_A_SCENE = 4
_RIDGE = 3e-4
_NEGATIVE_WEIGHT = 0.3
_SIZE = CHANNELS * TEMPLATE_CELLS**2


def learn_detector(
    model: ShapeModel,
    examples: Sequence[Example],
    scenes: Sequence[Image],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Detector:
    truths = np.array([example.shape for example in examples])
    origins, axes = model.placement(truths)
    upright = (truths - origins) / axes
    offsets = (upright[:, NOSE_TIP] - upright[:, [JAW[0], JAW[-1]]].mean(axis=1)).real
    yaws = np.digitize(offsets * random.uniform(0.7, 1.3, len(offsets)), [-_TURNED, _TURNED])
    rolls = random.integers(len(_ROLLS), size=len(examples))
    typical = [
        upright[yaws == yaw].mean(axis=0) if (yaws == yaw).any() else upright.mean(axis=0) for yaw in range(3)
    ]
    starts = np.array([shape * np.exp(1j * roll) for shape in typical for roll in _ROLLS])

    def positive(index: int, random: np.random.Generator) -> NDArray[np.float32]:
        scale = SCALE_STEP ** random.uniform(-0.5, 0.5) * np.exp(
            1j * (random.normal(0, 0.12) - _ROLLS[rolls[index]])
        )
        axis, (row, column) = (
            complex(axes[index, 0] * scale / TEMPLATE_DENSITY),
            random.integers(CELLS, size=2),
        )
        middle = complex(column, row) + TEMPLATE_CELLS * (0.5 + 0.5j) + complex(*random.uniform(-0.5, 0.5, 2))
        cells = cell_map(
            face_window(*examples[index]), complex(origins[index, 0] - axis * PITCH * middle), axis, 4, 4
        )
        return _under_template(cells, row, column)

    features = [np.array(each_random(positive, len(examples), random))]
    memberships = np.eye(TEMPLATES, dtype=np.float32)[yaws * len(_ROLLS) + rolls]
    weights = random.standard_normal((CHANNELS, TEMPLATE_CELLS, TEMPLATE_CELLS, TEMPLATES), np.float32)
    detector = Detector(weights, np.zeros(TEMPLATES, np.float32), starts)
    for done in range(_ROUNDS):
        features.append(_hard_negatives(detector, scenes, random))
        stacked = np.vstack(features)
        signed = np.vstack(
            [memberships, np.full((len(stacked) - len(examples), TEMPLATES), -_NEGATIVE_WEIGHT, np.float32)]
        )
        flat_weights, biases = learn_classifiers(stacked, signed, _RIDGE)
        detector = Detector(np.ascontiguousarray(flat_weights.reshape(weights.shape)), biases, starts)
        report((done + 1) / _ROUNDS)
    return detector


def _under_template(cells: NDArray[np.float32], row: int, column: int) -> NDArray[np.float32]:
    return cells[:, row : row + TEMPLATE_CELLS, column : column + TEMPLATE_CELLS].flatten()


def _hard_negatives(
    detector: Detector, scenes: Sequence[Image], random: np.random.Generator
) -> NDArray[np.float32]:
    def from_scene(index: int, random: np.random.Generator) -> list[NDArray[np.float32]]:
        frame = scenes[index]
        strips = pyramid(*frame.shape[:2], min(frame.shape[:2]) / random.uniform(4, 7))
        window, peaks = window_for(frame, strips), []
        for strip in strips:
            cells = strip.cells(window)
            peaks += [
                (*peak, cells)
                for peak in match_templates(cells, detector.weights, detector.biases, -np.inf).tolist()
            ]
        peaks.sort(key=lambda peak: -peak[0])
        return [
            _under_template(cells, int(row), int(column))
            for _, _, row, column, cells in peaks[:_NEGATIVES_A_SCENE]
        ]

    return np.array([row for rows in each_random(from_scene, len(scenes), random) for row in rows]).reshape(
        -1, _SIZE
    )
