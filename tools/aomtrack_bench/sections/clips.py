"""Real clips, against their model-labelled reference tracks"""

from collections.abc import Iterator, Sequence

import numpy as np

from aomtrack.landmarks import jitter
from aomtrack_bench.bench import OURS, Bench, compare
from aomtrack_bench.runs import Run, mean_error, race, share_held
from aomtrack_bench.table import Row, at_least, at_most

TALKING = ("talking_glasses.mpg", "talking_goatee.mpg", "franck_talking.mp4")
TURNING = "head_turns.avi"
SINGLE_FACE = (
    *TALKING,
    TURNING,
    "changing_light.wmv",
    "winks.mp4",
    "extreme_expressions.mp4",
    "hand_over_face.mp4",
    "face_then_none.mov",
)


def rows(bench: Bench) -> Iterator[Row]:
    races = {name: bench.follow_clip(name) for name in SINGLE_FACE}
    for name, each in races.items():
        run = each[OURS]
        lost = np.sum(run.present & np.isnan(run.errors))
        note = f"NME {mean_error([run]):.2f}, jitter {_jitter_ratio([run]):.2f}, {lost} frames lost"
        note += f", {1e6 * run.seconds:.0f} µs"
        yield Row(f"{name}: within NME 8", share_held([run]), "{:.1%}", note=note, detail=True)
    runs = {name: each[OURS] for name, each in races.items()}
    worst = min(runs, key=lambda name: share_held([runs[name]]))
    yield Row("Frames within NME 8, all clips", share_held(list(runs.values())), "{:.1%}", at_least(0.99))
    yield Row(
        "Frames within NME 8, worst clip", share_held([runs[worst]]), "{:.1%}", at_least(0.99), note=worst
    )
    yield Row(
        "NME, mean over the clips", float(np.mean([mean_error([run]) for run in runs.values()])), "{:.2f}"
    )
    yield compare("Jitter over the reference's", list(races.values()), _jitter_ratio, "{:.2f}", at_most(0.65))

    yield _lag_row(bench)

    analytic = [race(bench.clip(name), {OURS: bench.tracker(fitter="project-out")})[OURS] for name in TALKING]
    note = (
        f"NME {mean_error(analytic):.2f}, {sum(np.isnan(run.errors).sum() for run in analytic)} frames lost"
    )
    least = min(share_held([run]) for run in analytic)
    yield Row("`project-out` within NME 8, worst talking clip", least, "{:.1%}", at_least(0.98), note=note)


def _lag_row(bench: Bench) -> Row:
    """How far the smoothed track trails the unsmoothed one, regressed on the reference's velocity."""
    smoothed = bench.follow_clip(TURNING)[OURS]
    raw = race(bench.clip(TURNING), {OURS: bench.tracker(smoothing=0)})[OURS].points
    velocity = np.gradient(smoothed.truth, smoothed.times, axis=0)
    trail = raw - smoothed.points
    lag = np.nansum(trail * velocity) / np.sum(velocity[np.isfinite(trail)] ** 2)
    return Row(f"Lag added by smoothing, {TURNING}", 1e3 * lag, "{:.0f} ms")


def _jitter_ratio(runs: Sequence[Run]) -> float:
    return sum(jitter(run.points[:, 0]) for run in runs) / sum(jitter(run.truth[:, 0]) for run in runs)
