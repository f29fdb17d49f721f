"""Head pose: against AFLW2000's angles, and how far speech and blinks move it.

No footage with measured head poses was available. AFLW2000's angles come from a model fit, and each tracker
has its own zero, which the errors include. They are on the faces that both fit. The rows on all faces remove
each angle's median error first, and count a miss as 20°. The resting faces are studio photos with fresh noise
in each frame. Two rows compare the tenth of frames with the widest mouth against the tenth with the
narrowest, and closed eyes against open ones, after removing a 31-frame running median. Real nods that go with
speech stay in those figures.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from aomtrack_bench.bench import PEER, TRACKER, Bench, compare
from aomtrack_bench.runs import Run, finite_mean
from aomtrack_bench.scores import Values, best_fits
from aomtrack_bench.sections.blendshapes import resting
from aomtrack_bench.sections.clips import BLINKING, TALKING
from aomtrack_bench.sections.expressions import CLOSED, LIPS, OPEN, opening, reference_openness
from aomtrack_bench.sections.eyes import FRONT, studio_photos
from aomtrack_bench.sections.turned import Labels
from aomtrack_bench.table import Row, row

_LABEL_SIGNS = (-1, 1, 1)  # AFLW2000's pitch is positive upwards.
_TREND_FRAMES = 31
_CAP = 20.0
_RESTING_PEOPLE, _SETTLING_FRAMES = 6, 30


def rows(bench: Bench) -> Iterator[Row]:
    labels = Labels.read(bench.data, with_angles=True)
    angles = {name: _angles(run) for name, run in bench.look(labels.photos(bench.data)).items()}
    both = np.isfinite(angles[TRACKER] + angles.get(PEER, 0)).all(axis=1)
    truth = labels.pitch_yaw_roll * _LABEL_SIGNS
    errors = {name: abs(_wrapped(each - truth)) for name, each in angles.items()}
    for axis, title in enumerate(("Pitch", "Yaw", "Roll")):
        means = {name: finite_mean(each[both, axis]) for name, each in errors.items()}
        yield row(f"{title}: mean error on {both.sum()} of AFLW2000's faces", means, "{:.1f}°")

    yield from _after_offsets({name: _wrapped(each - truth) for name, each in angles.items()})

    for title, clips, shift in (
        ("speech", TALKING, _by_speech),
        ("blinks", (*TALKING, BLINKING), _by_blinks),
    ):
        races = [bench.follow_clip(name) for name in clips]
        yield compare(f"Pose moved by {title}, worst clip and axis", races, shift, "{:.1f}°")

    photos = studio_photos(bench, ["neutral"], FRONT)[:_RESTING_PEOPLE]
    races = [bench.follow(resting, photo) for photo in photos]
    yield compare("Jitter at rest: an angle's mean change from frame to frame", races, _jitter, "{:.4f}°")


def _jitter(runs: list[Run]) -> float:
    steps = [
        abs(np.diff([each.angles(0) for each in run.reports[_SETTLING_FRAMES:] if len(each.points)], axis=0))
        for run in runs
    ]
    return float(np.mean([each.mean() for each in steps if each.size]))


def _wrapped(degrees: Values) -> Values:
    return (degrees + 180) % 360 - 180


def _after_offsets(errors: dict[str, Values]) -> Iterator[Row]:
    offsets = {name: np.nanmedian(each, axis=0) for name, each in errors.items()}
    capped = {name: float(np.fmin(abs(each - offsets[name]), _CAP).mean()) for name, each in errors.items()}
    yield row(f"All faces: mean error after an offset for each angle, capped at {_CAP:g}°", capped, "{:.1f}°")
    yield row("· the largest offset", {name: abs(each).max() for name, each in offsets.items()}, "{:.1f}°")


def _angles(run: Run) -> Values:
    """(frames, 3) degrees, and NaN where the face is not fitted."""
    angles = np.full((len(run.reports), 3), np.nan)
    for frame, index, _ in best_fits(run):
        angles[frame] = run.reports[frame].angles(index)
    return angles


def _by_speech(runs: list[Run]) -> float:
    mouths = [opening(run.truth[:, 0], *LIPS) for run in runs]
    return max(
        _shift(run, mouth >= np.nanpercentile(mouth, 90), mouth <= np.nanpercentile(mouth, 10))
        for run, mouth in zip(runs, mouths, strict=True)
    )


def _by_blinks(runs: list[Run]) -> float:
    return max(
        _shift(run, reference_openness(run, 0) < CLOSED, reference_openness(run, 0) > OPEN) for run in runs
    )


def _shift(run: Run, *groups: NDArray[np.bool_]) -> float:
    """The largest difference in mean angle between two groups of frames, once slow head motion is removed."""
    angles = _angles(run)
    seen = np.isfinite(angles).all(axis=1)
    quick = angles[seen] - median_filter(angles[seen], (_TREND_FRAMES, 1))
    first, second = (quick[group[seen]] for group in groups)
    return float(np.abs(first.mean(axis=0) - second.mean(axis=0)).max()) if len(first) else 0.0
