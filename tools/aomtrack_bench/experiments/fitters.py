"""The first paper's experiment: every fitter from the same detections, plain and spoiled; then tracking."""

import itertools
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aomtrack.config import FITTER_NAMES
from aomtrack.detection.finder import Finder
from aomtrack.detection.templates import FOR_STILLS
from aomtrack.fitting import fitter_for
from aomtrack.fitting.protocol import Fitter
from aomtrack.frames import face_window
from aomtrack.landmarks import NOSE_TIP, POINT_COUNT, Points, as_points, jitter, nme
from aomtrack.sources.base import Image
from aomtrack.sources.images import read_image
from aomtrack.training.error_plot import cumulative_share
from aomtrack.training.evaluation import on_same_face
from aomtrack.training.labels import LabelledFace
from aomtrack_bench.bench import Bench
from aomtrack_bench.experiments.report import print_table, print_targets, save_curves
from aomtrack_bench.experiments.variants import variants
from aomtrack_bench.footage.occluders import hand
from aomtrack_bench.footage.scene import Placement, Sprite
from aomtrack_bench.runs import Run, mean_error, race, share_held
from aomtrack_bench.sections.clips import TALKING
from aomtrack_bench.table import Row, at_least, at_most

THRESHOLDS = (0.02, 0.03)
_MEDIAN_TARGETS = {"project-out": 4.6, "alternating": 4.2}
_SPEED_TARGETS = {"project-out": 2, "alternating": 1}
_PEER = "plain MediaPipe"
_START = "the start"
_QUICK_STRIDE = 8
_SHADOW, _SHADOW_EDGE = 0.15, 0.04  # The light that is left, and the edge's width in face sizes.


def face_size(points: Points) -> NDArray[np.float64]:
    """The paper's unit of error: the mean of the width and the height of the labels' box."""
    return np.ptp(points, axis=-2).mean(axis=-1)


def occluded(image: Image, truth: Points, random: np.random.Generator) -> Image:
    """With a drawn hand over one cheek and part of the mouth."""
    size, side, covered = float(face_size(truth)), random.choice([-1, 1]), image.copy()
    x, y = truth.mean(axis=0) + size * np.array(
        [side * random.uniform(0.15, 0.35), random.uniform(0.35, 0.5)]
    )
    hand(Sprite(image, size, truth)).draw(covered, Placement(x, y, size, random.uniform(-25, 25)))
    return covered


def side_lit(image: Image, truth: Points, random: np.random.Generator) -> Image:
    """With one side in deep shadow, whose edge passes near the nose."""
    (y, x), size = np.indices(image.shape[:2], np.float32), face_size(truth)
    angle = random.choice([0, np.pi]) + random.uniform(-0.5, 0.5)
    across = (x - truth[NOSE_TIP, 0]) * np.cos(angle) + (y - truth[NOSE_TIP, 1]) * np.sin(angle)
    lit = 0.5 + 0.5 * np.tanh((across / size + random.uniform(-0.15, 0.15)) / _SHADOW_EDGE)
    return (image * (_SHADOW + (1 - _SHADOW) * lit[..., None]) + 0.5).astype(np.uint8)


CONDITIONS: dict[str, Callable[[Image, Points, np.random.Generator], Image]] = {
    "plain": lambda image, *_: image,
    "occlusion": occluded,
    "side light": side_lit,
}


def run(bench: Bench, plots: Path) -> None:
    model, targets = bench.settings["model"], list[Row]()
    fitters = {name: fitter_for(name, model) for name in FITTER_NAMES} | variants(model)
    for set_name, faces in bench.face_sets.items():
        faces = faces[:: _QUICK_STRIDE if bench.quick else 1]
        truths = np.array([face.points for face in faces])
        fits, seconds = _fit_all(faces, Finder(model, None, None, FOR_STILLS), fitters)
        errors = {key: np.linalg.norm(fit - truths, axis=-1).mean(axis=-1) for key, fit in fits.items()}
        errors = {key: error / face_size(truths) for key, error in errors.items()}
        medians = {key: float(np.median(nme(fit, truths))) for key, fit in fits.items()}
        cells = {
            key: "{:.0%}, {:.0%}, {:.2f}".format(*cumulative_share(errors[key], THRESHOLDS), medians[key])
            for key in fits
        }
        missed = np.isinf(errors[_START, "plain"]).sum()
        print_table(
            f"{len(faces)} {set_name} faces ({missed} undetected): under 0.02, under 0.03, median NME",
            ["Fitter", *CONDITIONS, "ms a fit"],
            (
                [name, *(cells[name, each] for each in CONDITIONS), f"{1e3 * seconds[name]:.2f}"]
                for name in (_START, *fitters)
            ),
        )
        for condition in CONDITIONS:
            save_curves(
                plots / f"fitters-{set_name}-{condition.replace(' ', '-')}.png",
                {name: errors[name, condition] for name in (*FITTER_NAMES, _START)},
                limit=0.1,
                label="Mean point error over face size",
                title=f"The {set_name} faces, {condition}",
            )
        if set_name == "common":
            targets += [
                Row(f"`{name}`: median NME, common faces", medians[name, "plain"], "{:.2f}", at_most(limit))
                for name, limit in _MEDIAN_TARGETS.items()
            ]
    print_targets([*targets, *_track(bench)])


def _fit_all(
    faces: Sequence[LabelledFace], finder: Finder, fitters: Mapping[str, Fitter]
) -> tuple[dict[tuple[str, str], Points], dict[str, float]]:
    """Each fitter's points in each condition, infinite for an undetected face; and its median time."""
    keys = itertools.product((_START, *fitters), CONDITIONS)
    fits = {key: np.full((len(faces), POINT_COUNT, 2), np.inf) for key in keys}
    seconds: dict[str, list[float]] = {name: [] for name in fitters}
    for index, (path, truth) in enumerate(faces):
        image, random = read_image(path), np.random.default_rng(index)
        proposals = finder.proposer.propose(image, finder.min_face(image))
        start = next((shape for shape in proposals if on_same_face(as_points(shape), truth)), None)
        if start is None:
            continue
        for condition, spoil in CONDITIONS.items():
            window = face_window(spoil(image, truth, random), start)
            fits[_START, condition][index] = as_points(start)
            for name, fitter in fitters.items():
                started = time.process_time()
                fit = fitter.fit(window, start)
                seconds[name].append(time.process_time() - started)
                fits[name, condition][index] = as_points(fit.shapes[-1])
    return fits, {_START: 0.0} | {name: float(np.median(each)) for name, each in seconds.items()}


def _track(bench: Bench) -> Iterator[Row]:
    """Print how each fitter tracks the talking clips, and yield the targets' rows."""
    runs: dict[str, list[Run]] = {}
    for clip in TALKING:
        contenders = {name: bench.tracker(fitter=name) for name in FITTER_NAMES}
        if bench.peers:
            contenders[_PEER] = bench.peers.mediapipe(refined=False)
        for name, each in race(bench.clip(clip), contenders).items():
            runs.setdefault(name, []).append(each)
    seconds = {name: float(np.mean([run.seconds for run in each])) for name, each in runs.items()}
    held = {name: min(share_held([run]) for run in each) for name, each in runs.items()}
    print_table(
        "Tracking the talking clips, with no smoothing",
        ["Fitter", "Within NME 8, worst clip", "NME", "Jitter", "ms a frame"],
        (
            [
                name,
                f"{held[name]:.1%}",
                f"{mean_error(each):.2f}",
                f"{np.mean([jitter(run.points[:, 0]) for run in each]):.2f}",
                f"{1e3 * seconds[name]:.2f}",
            ]
            for name, each in runs.items()
            if name in FITTER_NAMES
        ),
    )
    yield Row("`project-out`: within NME 8, worst clip", held["project-out"], "{:.1%}", at_least(0.98))
    for name, factor in _SPEED_TARGETS.items() if bench.peers else ():
        measure, peer = f"`{name}`: times as fast as {_PEER}", f"{1e3 * seconds[_PEER]:.2f} ms"
        yield Row(measure, seconds[_PEER] / seconds[name], "{:.1f}×", at_least(factor), peer)
