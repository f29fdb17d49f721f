"""The first paper's experiment: every fitter from the same detections, and then in tracking.

Occlusion is a drawn hand over one cheek and part of the mouth. Side light is a sharp shadow that leaves 15%
of the light. A face's size is the mean of the width and height of its labels' box.
"""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from aomtrack.config import FITTER_NAMES
from aomtrack.detection import proposer_for
from aomtrack.detection.proposals import Proposer, all_tiles, ranked_proposals
from aomtrack.fitting import fitter_for
from aomtrack.fitting.protocol import Fitter
from aomtrack.landmarks import POINT_COUNT, Points, as_points, jitter, nme
from aomtrack.sources.base import Image
from aomtrack.sources.photo import read_image
from aomtrack.stills import SMALLEST_FACE
from aomtrack.training.error_plot import cumulative_share
from aomtrack.training.evaluation import on_same_face
from aomtrack.training.labels import LabelledFace
from aomtrack_bench.bench import Bench
from aomtrack_bench.experiments.report import print_table, save_curves
from aomtrack_bench.experiments.variants import variants
from aomtrack_bench.footage.occluders import face_size, occluded, side_lit
from aomtrack_bench.runs import Run, mean_error, race, share_held
from aomtrack_bench.sections.clips import TALKING

THRESHOLDS = (0.02, 0.03)
_START = "the start"
_QUICK_STRIDE = 8


CONDITIONS: dict[str, Callable[[Image, Points, np.random.Generator], Image]] = {
    "plain": lambda image, *_: image,
    "occlusion": occluded,
    "side light": side_lit,
}


def run(bench: Bench) -> None:
    model = bench.model
    fitters = {name: fitter_for(name, model) for name in FITTER_NAMES} | variants(model)
    for set_name, faces in bench.data.face_sets.items():
        faces = faces[:: _QUICK_STRIDE if bench.data.quick else 1]
        truths = np.array([face.points for face in faces])
        fits, seconds = _fit_all(faces, proposer_for(model, still=True), fitters)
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
                bench,
                f"fitters-{set_name}-{condition.replace(' ', '-')}.png",
                {name: errors[name, condition] for name in (*FITTER_NAMES, _START)},
                limit=0.1,
                label="Mean point error over face size",
                title=f"The {set_name} faces, {condition}",
            )
    _track(bench)


def _fit_all(
    faces: Sequence[LabelledFace], proposer: Proposer, fitters: Mapping[str, Fitter]
) -> tuple[dict[tuple[str, str], Points], dict[str, float]]:
    """Each fitter's points in each condition, infinite for an undetected face; and its median time."""
    keys = itertools.product((_START, *fitters), CONDITIONS)
    fits = {key: np.full((len(faces), POINT_COUNT, 2), np.inf) for key in keys}
    seconds: dict[str, list[float]] = {name: [] for name in fitters}
    for index, (path, truth) in enumerate(faces):
        image, random = read_image(path), np.random.default_rng(index)
        tiles = all_tiles(image.shape[0], image.shape[1], SMALLEST_FACE)
        shapes = (proposal.start for proposal in ranked_proposals(proposer, image, tiles))
        start = next((shape for shape in shapes if on_same_face(as_points(shape), truth)), None)
        if start is None:
            continue
        for condition, augment in CONDITIONS.items():
            seen = augment(image, truth, random)
            fits[_START, condition][index] = as_points(start)
            for name, fitter in fitters.items():
                started = time.process_time()
                fit = fitter.fit(seen, start)
                seconds[name].append(time.process_time() - started)
                fits[name, condition][index] = as_points(fit.shape)
    return fits, {_START: 0.0} | {name: float(np.median(each)) for name, each in seconds.items()}


def _track(bench: Bench) -> None:
    runs: dict[str, list[Run]] = {}
    for clip in TALKING:
        contenders = {name: bench.tracker(fitter=name, max_faces=1, smoothing=0) for name in FITTER_NAMES}
        for name, each in race(bench.data.clip(clip), contenders).items():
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
        ),
    )
