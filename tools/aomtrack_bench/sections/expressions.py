"""Expressions, against the reference tracks.

Slopes regress the opening on the reference's, both measured in the picture. The tongue is out in frames 725
to 764. A closure starts when the reference's eye is under half its median opening, and ends over three
quarters. Each blink event can match one closure. The eyes of `winks.mp4` always close together, so winks are
made by pasting one eye open.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.stats import linregress

from aomtrack.analysis.blinks import BlinkDetector
from aomtrack.face import Expression
from aomtrack.landmarks import LEFT_EYE, LOWER_INNER_LIP, RIGHT_EYE, UPPER_INNER_LIP, Points, eye_span
from aomtrack_bench.bench import TRACKER, Bench, compare
from aomtrack_bench.runs import Run, Shot, finite_mean
from aomtrack_bench.scores import share
from aomtrack_bench.sections.clips import BLINKING, GRIMACING, TALKING, TURNING
from aomtrack_bench.table import Row, row

LIDS = (([37, 38], [41, 40]), ([43, 44], [47, 46]))
LIPS = (UPPER_INNER_LIP, LOWER_INNER_LIP)
TONGUE_OUT = slice(725, 765)
"""Frames of GRIMACING."""
CLOSED, OPEN = 0.5, 0.75
"""Shares of the reference's median opening: a closure starts under the first, and ends over the second."""

_WINK_PATCH = (0.27, 0.17)
_STEADY_POINTS = [27, 28, 29, 30, 31, 33, 35, 36, 39, 42, 45]  # The nose and the eyes' corners.

Stretch = tuple[int, int]
"""A first frame, and the frame after the last."""


def rows(bench: Bench) -> Iterator[Row]:
    for name in (BLINKING, GRIMACING):
        for part, gaps in (("eye", LIDS), ("mouth", [LIPS])):
            cells = {column: _agreement(run, gaps) for column, run in bench.follow_clip(name).items()}
            yield Row(f"{name}, {part} opening: slope (correlation)", cells)
    measure = "· the mouth with the tongue out: opening over the reference's"
    yield compare(measure, [bench.follow_clip(GRIMACING)], lambda runs: _tongue_out(runs[0]), "{:.2f}")
    for name in (BLINKING, GRIMACING, TALKING[-1]):
        yield _closures_row(name, bench.follow_clip(name)[TRACKER])
    winks = [bench.track(_winking(bench.data.clip(BLINKING), eye)) for eye in (0, 1)]
    yield row(
        f"{BLINKING} with one eye pasted open: winks told apart", {TRACKER: _told_apart(winks)}, "{:.0%}"
    )
    yield from _steadiness_rows(bench.follow_clip(TURNING)[TRACKER])


def _agreement(run: Run, gaps: Sequence[tuple[Sequence[int], Sequence[int]]]) -> str:
    found, reference = (
        np.concatenate([opening(track[:, 0], *gap) for gap in gaps]) for track in (run.points, run.truth)
    )
    both = np.isfinite(found + reference)
    line = linregress(reference[both], found[both])
    return f"{line.slope:.2f} ({line.rvalue:.2f})"


def _tongue_out(run: Run) -> float:
    found, reference = (opening(track[TONGUE_OUT, 0], *LIPS) for track in (run.points, run.truth))
    return finite_mean(found / reference)


def opening(track: Points, upper: Sequence[int], lower: Sequence[int]) -> NDArray[np.float64]:
    """The gap in the picture, in eye spans, so that the comparison owes nothing to our pose."""
    return np.linalg.norm(track[..., upper, :] - track[..., lower, :], axis=-1).mean(axis=-1) / eye_span(
        track
    )


def reference_openness(run: Run, eye: int) -> NDArray[np.float64]:
    gap = opening(run.truth[:, 0], *LIDS[eye])
    return gap / np.nanmedian(gap)


def closures(openness: NDArray[np.float64]) -> list[Stretch]:
    found, start = [], None
    for frame, level in enumerate(openness):
        if start is None and level < CLOSED:
            start = frame
        elif start is not None and level > OPEN:
            found.append((start, frame))
            start = None
    return found


def _blinks(run: Run) -> list[list[Stretch]]:
    detector = BlinkDetector()
    seen = ((face, time) for face, time in zip(run.faces, run.times, strict=True) if face)
    blinks = [blink for face, time in seen for blink in detector.update(face.expression, time)]
    return [
        [(run.times.index(blink.start), run.times.index(blink.end)) for blink in blinks if blink.eye == eye]
        for eye in ("left", "right")
    ]


def _overlapping(stretch: Stretch, others: Sequence[Stretch]) -> list[Stretch]:
    return [other for other in others if other[0] <= stretch[1] and stretch[0] <= other[1]]


def _closures_row(name: str, run: Run) -> Row:
    found = total = false = 0
    for eye, blinks in enumerate(_blinks(run)):
        openness = reference_openness(run, eye)
        false += sum(openness[max(start - 1, 0) : end + 1].min() > OPEN for start, end in blinks)
        for closure in closures(openness):
            total += 1
            if matches := _overlapping(closure, blinks):
                found += 1
                blinks.remove(matches[0])
    cell = f"{found} of {total}, and {false} blinks that it does not show"
    return Row(f"{name}: the reference's closures found", {TRACKER: cell})


def _winking(shots: Iterator[Shot], eye: int) -> Iterator[Shot]:
    """The clip's eyes always close together, so cover the other one with its look in the first frame."""
    first = next(shots)
    source = first.truth[0]
    centre = source[(RIGHT_EYE, LEFT_EYE)[eye]].mean(axis=0)
    mask = np.zeros(first.image.shape[:2], np.float32)
    cv2.ellipse(mask, (tuple(centre), tuple(2 * eye_span(source) * np.array(_WINK_PATCH)), 0), (1.0,), -1)
    soft = cv2.GaussianBlur(mask, (0, 0), 0.02 * float(eye_span(source)))
    yield first
    for shot in shots:
        matrix, _ = cv2.estimateAffinePartial2D(
            source[_STEADY_POINTS], shot.truth[0, _STEADY_POINTS], method=cv2.LMEDS
        )
        patch, cover = (cv2.warpAffine(layer, matrix, mask.shape[::-1]) for layer in (first.image, soft))
        yield shot._replace(image=np.asarray(cv2.blendLinear(patch, shot.image, cover, 1 - cover), np.uint8))


def _told_apart(runs: Sequence[Run]) -> float:
    """The share of closures with a blink of the eye that closed, and none of the other."""
    right = []
    for eye, run in enumerate(runs):
        blinks = _blinks(run)
        right += [
            bool(_overlapping(closure, blinks[eye])) and not _overlapping(closure, blinks[1 - eye])
            for closure in closures(reference_openness(run, eye))
        ]
    return share(right)


def _steadiness_rows(run: Run) -> Iterator[Row]:
    spread = Expression(*np.std([face.expression for face in run.faces if face], axis=0))
    for part, value in (
        ("mouth width", spread.mouth_width),
        ("brow height", max(spread.left_brow, spread.right_brow)),
    ):
        yield row(f"{TURNING}: standard deviation of {part}", {TRACKER: value}, "{:.1f} mm")
