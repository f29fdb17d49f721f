"""The second paper's experiment: per-frame fits, the appearance-only ablation and the full method."""

import itertools
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import aomtrack
from aomtrack.landmarks import Points, eye_span
from aomtrack.model.model import Model
from aomtrack.sources.photo import read_image
from aomtrack.training.evaluation import matching_face
from aomtrack_bench.bench import Bench
from aomtrack_bench.experiments.report import print_summary, print_table, save_curves
from aomtrack_bench.footage.deformation import perform, wobble
from aomtrack_bench.runs import Shot
from aomtrack_bench.table import Row, single

SIZES = (20, 40, 180)
PER_FRAME = "per-frame"
METHODS = {"project-out": ("appearance-only", "paper"), "cascade": ("paper", "anchored")}
"""The fitter that gives the starts, and the forms that are run from them."""

_CLIPS = ("franck_talking.mp4", "head_turns.avi", "changing_light.wmv")
_CLIP_FRAMES = 900
_PORTRAITS = 6
_EXACT = "synthetic"


class Outcome(NamedTuple):
    errors: NDArray[np.float64]
    """The NME of each image, over the points that have labels."""
    wobble: float
    ranks: tuple[int, int]
    seconds: float


Outcomes = dict[tuple[str, str], list[Outcome]]
"""For each (fitter, form), one outcome for each ensemble."""


def run(bench: Bench) -> None:
    groups: dict[tuple[str, int], Outcomes] = {}
    for group, shots in _ensembles(bench):
        for method, outcome in _solve(bench, shots):
            groups.setdefault((group, len(shots)), {}).setdefault(method, []).append(outcome)
    methods = list(next(iter(groups.values())))
    print_table(
        "Ensembles: NME; frame-to-frame error; appearance and shape ranks",
        ["Images", *(f"{fitter}, {form}" for fitter, form in methods)],
        (
            [f"{group}, {size}", *(_cell(outcomes[method], method[1]) for method in methods)]
            for (group, size), outcomes in sorted(groups.items())
        ),
    )
    for (group, size), outcomes in groups.items():
        curves = {
            ", ".join(method): np.concatenate([o.errors for o in each]) for method, each in outcomes.items()
        }
        save_curves(
            bench, f"ensembles-{group.replace(' ', '-')}-{size}.png", curves, title=f"{group}, {size}"
        )
    print_summary(
        row for (group, size), each in groups.items() if group == _EXACT for row in _summary(size, each)
    )


def _ensembles(bench: Bench) -> Iterator[tuple[str, list[Shot]]]:
    sizes, shape = SIZES[:1] if bench.data.quick else SIZES, bench.model.shape
    for (seed, face), size in itertools.product(enumerate(bench.data.portraits(_PORTRAITS)), sizes):
        yield _EXACT, list(perform(face, shape, size, seed))
    for name in _CLIPS:
        shots = [
            shot
            for shot in itertools.islice(bench.data.clip(name), _CLIP_FRAMES)
            if np.isfinite(shot.truth).all()
        ]
        for size in (size for size in sizes if size <= len(shots)):  # Evenly spaced in time, as in the paper.
            yield "clips", [shots[index * len(shots) // size] for index in range(size)]
    folder = bench.data.folder / "same_person"
    with np.load(folder / "truth.npz") as labels:
        pairs = zip(labels["names"], labels["points"].astype(float), strict=True)
        yield "same person", [Shot(read_image(folder / name), 0, points[None]) for name, points in pairs]


def _find(shot: Shot, fitter: str, model: Model) -> Points | None:
    """The per-frame fit of the labelled face; or of the largest, where only a few points have labels."""
    found = np.array([face.points for face in aomtrack.find_faces(shot.image, fitter=fitter, model=model)])
    if not len(found):
        return None
    match = matching_face(found, shot.truth[0]) if np.isfinite(shot.truth).all() else 0
    return None if match is None else found[match]


def _solve(bench: Bench, shots: Sequence[Shot]) -> Iterator[tuple[tuple[str, str], Outcome]]:
    """Every method on the images in which the labelled face is found."""
    model = bench.model
    for fitter, forms in METHODS.items():
        found = ((shot, _find(shot, fitter, model)) for shot in shots)
        kept = [(shot.image, shot.truth[0], start) for shot, start in found if start is not None]
        images, truths, starts = zip(*kept, strict=True)
        truth = np.array(truths)

        def judge(points: Points, ranks: tuple[int, int], seconds: float, truth: Points = truth) -> Outcome:
            errors = 100 * np.nanmean(np.linalg.norm(points - truth, axis=-1), axis=-1) / eye_span(truth)
            labelled = np.isfinite(truth).all()
            return Outcome(errors, wobble(points, truth, model.shape) if labelled else np.nan, ranks, seconds)

        yield (fitter, PER_FRAME), judge(np.array(starts), (0, 0), 0)
        for form in forms:
            started = time.process_time()
            ensemble = aomtrack.fit_ensemble(images, starts, form=form, model=model)
            ranks = ensemble.appearance_rank, ensemble.shape_rank
            yield (fitter, form), judge(ensemble.points, ranks, time.process_time() - started)


def _mean_wobble(outcomes: Sequence[Outcome]) -> float:
    return float(np.mean([outcome.wobble for outcome in outcomes]))


def _cell(outcomes: Sequence[Outcome], form: str) -> str:
    parts = [f"{np.mean([outcome.errors.mean() for outcome in outcomes]):.2f}"]
    if np.isfinite(change := _mean_wobble(outcomes)):
        parts.append(f"{change:.2f}")
    if form != PER_FRAME:
        parts.append("{:.0f}/{:.0f}".format(*np.mean([outcome.ranks for outcome in outcomes], axis=0)))
    return "; ".join(parts)


def _summary(size: int, outcomes: Outcomes) -> Iterator[Row]:
    gain = 1 - _mean_wobble(outcomes["cascade", "anchored"]) / _mean_wobble(outcomes["cascade", PER_FRAME])
    yield single(f"{size} frames, anchored: less frame-to-frame error", gain, "{:.0%}")
    for form in METHODS["cascade"]:
        slowest = max(outcome.seconds for outcome in outcomes["cascade", form])
        yield single(f"{size} frames, {form}: time", slowest, "{:.2f} s")
