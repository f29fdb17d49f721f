"""Measures that several sections share."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import mannwhitneyu

from aomtrack.landmarks import Points
from aomtrack_bench.bench import PEER, TRACKER
from aomtrack_bench.runs import Race, Run, delay, finite_mean
from aomtrack_bench.table import Row, row, single, text

FITTED_ERROR = 10.0
"""A face is fitted when its `box_errors` is under this."""

Values = NDArray[np.float64]


def box_errors(found: Points, truth: Points) -> Values:
    """(faces,) mean errors over the labelled points, in % of the longer side of those points' box."""
    labelled = np.isfinite(truth[:, 0])
    distances = np.linalg.norm(found[:, labelled] - truth[labelled], axis=-1)
    return 100 * distances.mean(axis=-1) / np.ptp(truth[labelled], axis=0).max()


def best_fits(run: Run) -> Iterator[tuple[int, int, float]]:
    """The frame, the index of the reported face and its error, wherever the first true face is fitted."""
    for frame, (report, truth) in enumerate(zip(run.reports, run.truths, strict=True)):
        errors = box_errors(report.points, truth[0])
        if errors.size and errors.min() < FITTED_ERROR:
            yield frame, int(errors.argmin()), float(errors.min())


def fitted_errors(run: Run) -> Values:
    """(frames,) `box_errors` of the first true face, and NaN where it is not fitted."""
    errors = np.full(len(run.reports), np.nan)
    for frame, _, error in best_fits(run):
        errors[frame] = error
    return errors


def error_rows(title: str, errors: Mapping[str, Values], verb: str, unit: str) -> Iterator[Row]:
    """How many faces have an error at all, its mean, and its mean on the faces that the peer has too."""
    count = len(errors[TRACKER])
    yield row(
        f"{title}: {verb}, of {count:,}",
        {name: share(np.isfinite(e)) for name, e in errors.items()},
        "{:.1%}",
    )
    yield row(f"· {unit}", {name: finite_mean(each) for name, each in errors.items()}, "{:.2f}")
    if PEER in errors:
        both = np.isfinite(errors[TRACKER] + errors[PEER])
        means = {name: finite_mean(each[both]) for name, each in errors.items()}
        yield row(f"· {unit} on the {both.sum():,} {verb} by both", means, "{:.2f}")


def delay_row(measure: str, races: Sequence[Race], limit: float) -> Row:
    """How often the last true face is found within `limit` seconds, and the median wait."""
    cells = {}
    for name in races[0]:
        delays = np.array([delay(each[name]) for each in races])
        median = text(float(np.median(delays)), "{:.2f} s")
        cells[name] = f"{share(delays.round(6) <= limit):.0%} (median {median})"
    return Row(f"{measure}: found within {limit:g} s, of {len(races)}", cells)


def success_row(measure: str, successes: Sequence[bool], note: str = "") -> Row:
    return single(f"{measure}, of {len(successes)}", share(successes), "{:.0%}", note)


def share(flags: ArrayLike) -> float:
    return float(np.mean(np.asarray(flags))) if np.size(flags) else math.nan


def auc(higher: Values, lower: Values) -> float:
    """The area under the ROC curve: how often a value of `higher` is over one of `lower`. Chance is 0.5."""
    if not (higher.size and lower.size):
        return math.nan
    return float(mannwhitneyu(higher, lower, method="asymptotic").statistic) / (higher.size * lower.size)
