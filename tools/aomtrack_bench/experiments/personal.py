"""Personal models against the generic one, on frames that they did not learn from."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

import aomtrack
from aomtrack.landmarks import jitter
from aomtrack.model.model import Model
from aomtrack.training.personal import KeyFrames, personalise
from aomtrack_bench.bench import Bench
from aomtrack_bench.experiments.report import print_table, print_targets
from aomtrack_bench.footage.deformation import perform, wobble
from aomtrack_bench.runs import Run, Shot, mean_error, race
from aomtrack_bench.sections.clips import TALKING
from aomtrack_bench.sections.expressions import (
    BLINKING,
    GRIMACING,
    LIDS,
    closures,
    opening,
    reference_openness,
)
from aomtrack_bench.table import Row, at_least, at_most

CLIPS = (*TALKING, "head_turns.avi", "changing_light.wmv", BLINKING, GRIMACING, "hand_over_face.mp4")
_CLIP_FRAMES = 1200
_GLIMPSE_FRAMES = 40
_PERFORMANCE_FRAMES = 120
_PORTRAIT_STRIDE = 4
_HARMLESS = 1.01  # As a ratio of errors.

Pair = tuple[Run, Run]
"""With the generic model, and with a personal one."""


def learn(bench: Bench, shots: Iterable[Shot]) -> Model:
    generic = bench.settings["model"]
    tracker, key_frames = aomtrack.Tracker(max_faces=1, model=generic), KeyFrames(generic)
    for shot in shots:
        for face in tracker.update(shot.image, shot.time):
            key_frames.add(shot.image, face)
    return personalise(key_frames).model


def compare(bench: Bench, model: Model, shots: Iterable[Shot]) -> Pair:
    generic, personal = race(
        shots, {"generic": bench.tracker(), "personal": bench.tracker(model=model)}
    ).values()
    return generic, personal


def run(bench: Bench) -> None:
    """Each clip's model is learned from its first half, and tried on its second and on every other clip."""
    own, models, glimpses = {}, {}, {}
    for name in CLIPS:
        shots = list(itertools.islice(bench.clip(name), _CLIP_FRAMES))
        models[name], unseen = learn(bench, shots[: len(shots) // 2]), shots[len(shots) // 2 :]
        own[name], glimpses[name] = compare(bench, models[name], unseen), unseen[:_GLIMPSE_FRAMES]
    strangers = [compare(bench, models[a], glimpses[b]) for a, b in itertools.permutations(CLIPS, 2)]
    print_table(
        "Personal models: generic → personal, with no smoothing",
        ["Clip", "Jitter", "NME", "µs a frame"],
        (
            [name, *(" → ".join(form.format(figure(run)) for run in pair) for figure, form in _FIGURES)]
            for name, pair in own.items()
        ),
    )
    print_targets([*_clip_rows(list(own.values()), strangers), *_exact_rows(bench)])


def _jitter(run: Run) -> float:
    return jitter(run.points[:, 0])


def _error(run: Run) -> float:
    return mean_error([run])


def _microseconds(run: Run) -> float:
    return 1e6 * run.seconds


_FIGURES = ((_jitter, "{:.2f}"), (_error, "{:.2f}"), (_microseconds, "{:.0f}"))


def _ratio(figure: Callable[[Run], float], pairs: Sequence[Pair]) -> float:
    return float(np.mean([figure(personal) / figure(generic) for generic, personal in pairs]))


def _blink_depth(runs: Iterable[Run]) -> float:
    """How far the lids close, as a share of their median gap, in each of the reference's closures."""
    depths = []
    for run, eye in itertools.product(runs, (0, 1)):
        gap = opening(run.points[:, 0], *LIDS[eye])
        stretches = closures(reference_openness(run, eye))
        depths += [1 - gap[start:end].min() / np.nanmedian(gap) for start, end in stretches]
    return float(np.nanmean(depths))


def _clip_rows(own: Sequence[Pair], strangers: Sequence[Pair]) -> Iterator[Row]:
    yield Row("Jitter, personal over generic", _ratio(_jitter, own), "{:.2f}", at_most(0.9))
    yield Row("NME, personal over generic", _ratio(_error, own), "{:.3f}", at_most(1))
    generic, personal = map(_blink_depth, zip(*own, strict=True))
    yield Row("Depth of blinks, personal over generic", personal / generic, "{:.2f}", at_least(0.95))
    yield Row("Time, personal over generic", _ratio(_microseconds, own), "{:.2f}", at_most(1.3))
    worst = f"worst pair {max(_ratio(_error, [pair]) for pair in strangers):.3f}"
    yield Row(
        "Another person: NME over generic",
        _ratio(_error, strangers),
        "{:.3f}",
        at_most(_HARMLESS),
        note=worst,
    )
    yield Row("Another person: time over generic", _ratio(_microseconds, strangers), "{:.2f}", at_most(1.3))


def _exact_rows(bench: Bench) -> Iterator[Row]:
    """Each model is learned from one synthetic performance, and tried on another."""
    shape, plain, covered = bench.settings["model"].shape, list[Pair](), list[Pair]()
    for seed, face in enumerate(bench.portraits[::_PORTRAIT_STRIDE]):
        model = learn(bench, perform(face, shape, _PERFORMANCE_FRAMES, 2 * seed))
        for pairs, waving in ((plain, False), (covered, True)):
            pairs.append(
                compare(bench, model, perform(face, shape, _PERFORMANCE_FRAMES, 2 * seed + 1, waving=waving))
            )
    gain = 1 - _ratio(lambda run: wobble(run.points[:, 0], run.truth[:, 0], shape), plain)
    yield Row("Exact truth: less frame-to-frame error", gain, "{:.0%}", at_least(0.2))
    yield Row("Exact truth: NME over generic", _ratio(_error, plain), "{:.3f}", at_most(1))
    yield Row(
        "Exact truth, a passing hand: NME over generic", _ratio(_error, covered), "{:.3f}", at_most(_HARMLESS)
    )
