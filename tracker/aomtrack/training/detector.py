"""Learning the detector's templates: for several yaws and rolls, with rounds of hard negatives."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.templates import SCALE_STEP, pyramid, window_for
from aomtrack.frames import face_window
from aomtrack.kernels.templates import cell_map, match_templates
from aomtrack.landmarks import JAW, NOSE_TIP
from aomtrack.model.detector import Detector
from aomtrack.model.layout import CELLS, PITCH, TEMPLATE_CELLS, TEMPLATE_CHANNELS, TEMPLATE_DENSITY, TEMPLATES
from aomtrack.model.shape import ShapeModel
from aomtrack.training.classifier import learn_classifiers
from aomtrack.training.parallel import each_random
from aomtrack.training.scenes import face_free_scene
from aomtrack.training.warping import Example

# Each template's yaw, from far left (0) to far right (4), and its roll in degrees.
_YAWS, _ROLLS = np.array([0, 1, 1, 2, 2, 2, 3, 3, 4]), np.array([0, -13, 13, -25, 0, 25, -13, 13, 0])
_YAW_BOUNDS = (-0.62, -0.22, 0.22, 0.62)  # The nose tip's sideways offset, in rms.
_ROLL_SPREADS = (0.26, 0.15, 0.13, 0.15, 0.26)  # By yaw, in radians.
_ROUNDS = 3
_NEGATIVES_A_SCENE = 4
_RIDGE = 3e-4
_NEGATIVE_WEIGHT = 0.3
_SIZE = TEMPLATE_CHANNELS * TEMPLATE_CELLS**2


def learn_detector(
    model: ShapeModel,
    examples: Sequence[Example],
    originals: Sequence[Example],
    random: np.random.Generator,
    report: Callable[[float], None],
) -> Detector:
    truths = np.array([example.shape for example in examples])
    origins, axes = model.placement(truths)
    upright = (truths - origins) / axes
    offsets = (upright[:, NOSE_TIP] - upright[:, [JAW[0], JAW[-1]]].mean(axis=1)).real
    yaws = np.digitize(offsets * random.uniform(0.8, 1.3, len(offsets)), _YAW_BOUNDS)
    templates = np.array([random.choice(np.flatnonzero(yaw == _YAWS)) for yaw in yaws])
    turns = np.exp(1j * np.radians(_ROLLS))
    typical = np.array([upright[yaws == yaw if yaw in yaws else slice(None)].mean(axis=0) for yaw in _YAWS])
    starts = typical * turns[:, None]

    def positive(index: int, random: np.random.Generator) -> NDArray[np.float32]:
        jitter = SCALE_STEP ** random.uniform(-0.5, 0.5) * np.exp(
            1j * random.normal(0, _ROLL_SPREADS[yaws[index]])
        )
        axis = complex(axes[index, 0] * jitter / turns[templates[index]] / TEMPLATE_DENSITY)
        row, column = random.integers(CELLS, size=2)
        middle = complex(column, row) + TEMPLATE_CELLS * (0.5 + 0.5j) + complex(*random.uniform(-0.5, 0.5, 2))
        cells = cell_map(
            face_window(examples[index].frame, truths[index]),
            complex(origins[index, 0] - axis * PITCH * middle),
            axis,
            4,
            4,
        )
        return _under_template(cells, row, column)

    features = [np.array(each_random(positive, len(examples), random))]
    memberships = np.eye(TEMPLATES, dtype=np.float32)[templates]
    weights = random.standard_normal(
        (TEMPLATE_CHANNELS, TEMPLATE_CELLS, TEMPLATE_CELLS, TEMPLATES), np.float32
    )
    detector = Detector(weights, np.zeros(TEMPLATES, np.float32), starts)
    for done in range(_ROUNDS):
        features.append(_hard_negatives(detector, originals, random))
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
    detector: Detector, originals: Sequence[Example], random: np.random.Generator
) -> NDArray[np.float32]:
    def from_scene(index: int, random: np.random.Generator) -> list[NDArray[np.float32]]:
        frame = face_free_scene(originals, random)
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

    return np.array(
        [row for rows in each_random(from_scene, len(originals), random) for row in rows]
    ).reshape(-1, _SIZE)
