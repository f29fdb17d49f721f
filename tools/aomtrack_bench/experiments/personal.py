"""Personal models against the generic one, on frames that they did not learn from.

Each is learned from the first half of a clip. The personal fit's constants were chosen with these clips in
view.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

import aomtrack
from aomtrack.landmarks import jitter
from aomtrack.model.model import Model
from aomtrack.training.personal import KeyFrames, personalise
from aomtrack_bench.bench import Bench
from aomtrack_bench.experiments.report import print_summary, print_table
from aomtrack_bench.footage.deformation import perform, wobble
from aomtrack_bench.runs import Run, Shot, mean_error, race
from aomtrack_bench.sections.clips import BLINKING, GRIMACING, TALKING
from aomtrack_bench.sections.expressions import (
    LIDS,
    closures,
    opening,
    reference_openness,
)
from aomtrack_bench.table import Row, single

CLIPS = (*TALKING, "head_turns.avi", "changing_light.wmv", BLINKING, GRIMACING, "hand_over_face.mp4")
_CLIP_FRAMES = 1200
_GLIMPSE_FRAMES = 40
_PERFORMANCE_FRAMES = 120
_PORTRAITS = 10

Pair = tuple[Run, Run]
"""With the generic model, and with a personal one."""


def learn(bench: Bench, shots: Iterable[Shot]) -> Model:
    generic = bench.model
    tracker, key_frames = aomtrack.Tracker(max_faces=1, model=generic), KeyFrames(generic)
    for shot in shots:
        for face in tracker.update(shot.image, shot.time):
            key_frames.add(shot.image, face)
    return personalise(key_frames).model


def compare(bench: Bench, model: Model, shots: Iterable[Shot]) -> Pair:
    models = {"generic": bench.model, "personal": model}
    trackers = {name: bench.tracker(model=each, max_faces=1, smoothing=0) for name, each in models.items()}
    generic, personal = race(shots, trackers).values()
    return generic, personal


def run(bench: Bench) -> None:
    """Each clip's model is learned from its first half, and tried on its second and on every other clip."""
    own, models, glimpses = {}, {}, {}
    for name in CLIPS:
        shots = list(itertools.islice(bench.data.clip(name), _CLIP_FRAMES))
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
    print_summary([*_clip_rows(list(own.values()), strangers), *_exact_rows(bench)])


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
    yield single("Jitter, personal over generic", _ratio(_jitter, own), "{:.2f}")
    yield single("NME, personal over generic", _ratio(_error, own), "{:.3f}")
    generic, personal = map(_blink_depth, zip(*own, strict=True))
    yield single("Depth of blinks, personal over generic", personal / generic, "{:.2f}")
    yield single("Time, personal over generic", _ratio(_microseconds, own), "{:.2f}")
    worst = f"worst pair {max(_ratio(_error, [pair]) for pair in strangers):.3f}"
    yield single(
        "Another person: NME over generic",
        _ratio(_error, strangers),
        "{:.3f}",
        note=worst,
    )
    yield single("Another person: time over generic", _ratio(_microseconds, strangers), "{:.2f}")


def _exact_rows(bench: Bench) -> Iterator[Row]:
    """Each model is learned from one synthetic performance, and tried on another."""
    shape, plain, covered = bench.model.shape, list[Pair](), list[Pair]()
    for seed, face in enumerate(bench.data.portraits(_PORTRAITS)):
        try:
            model = learn(bench, perform(face, shape, _PERFORMANCE_FRAMES, 2 * seed))
        except aomtrack.AomtrackError:  # The photo is of a turned head, which gives too few frontal frames.
            continue
        for pairs, waving in ((plain, False), (covered, True)):
            pairs.append(
                compare(bench, model, perform(face, shape, _PERFORMANCE_FRAMES, 2 * seed + 1, waving=waving))
            )
    gain = 1 - _ratio(lambda run: wobble(run.points[:, 0], run.truth[:, 0], shape), plain)
    yield single("Exact truth: less frame-to-frame error", gain, "{:.0%}")
    yield single("Exact truth: NME over generic", _ratio(_error, plain), "{:.3f}")
    yield single("Exact truth, a passing hand: NME over generic", _ratio(_error, covered), "{:.3f}")
