"""Expressions, against the reference tracks"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.analysis.blinks import BlinkDetector
from aomtrack.analysis.expression import measure_expression
from aomtrack.face import Expression
from aomtrack.landmarks import LEFT_EYE, RIGHT_EYE, Points, eye_span
from aomtrack.model.head import RIGID_POINTS, Head
from aomtrack.pose import Camera
from aomtrack_bench.bench import OURS, Bench, compare
from aomtrack_bench.runs import Run, Shot
from aomtrack_bench.sections.clips import TURNING
from aomtrack_bench.table import Row, at_least

BLINKING, GRIMACING, CONVERSING = "winks.mp4", "extreme_expressions.mp4", "franck_talking.mp4"
LIDS = (([37, 38], [41, 40]), ([43, 44], [47, 46]))
LIPS = ([61, 62, 63], [67, 66, 65])
CLOSED, OPEN = 0.5, 0.75
"""Shares of the reference's median opening: a closure starts under the first, and ends over the second."""

_WINK_PATCH = (0.27, 0.17)

Stretch = tuple[int, int]
"""A first frame, and the frame after the last."""


def rows(bench: Bench) -> Iterator[Row]:
    head = bench.settings["model"].head
    for name in (BLINKING, GRIMACING):
        run = bench.follow_clip(name)[OURS]
        for part, gaps in (("eye", LIDS), ("mouth", [LIPS])):
            ours, reference = (
                np.concatenate([opening(track[:, 0], *gap) for gap in gaps])
                for track in (run.points, run.truth)
            )
            both = np.isfinite(ours + reference)
            spread = np.cov(ours[both], reference[both])
            title, note = (
                f"{name}, {part} opening",
                f"reference's deviation {np.sqrt(spread[1, 1]):.1%} of eye span",
            )
            yield Row(f"{title}: slope", spread[0, 1] / spread[1, 1], "{:.2f}", at_least(0.9), note=note)
            correlation = spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
            yield Row(f"{title}: correlation", correlation, "{:.2f}", at_least(0.9))
    for name in (BLINKING, GRIMACING, CONVERSING):
        yield _closures_row(name, bench.follow_clip(name)[OURS], head)
    winks = [bench.follow(_winking(bench.clip(BLINKING), eye)) for eye in (0, 1)]
    measure = f"Eyes told apart: closures of {BLINKING} with one eye pasted open"
    yield compare(measure, winks, lambda runs: _told_apart(runs, head), "{:.0%}", at_least(0.9))
    yield from _steadiness_rows(bench.follow_clip(TURNING)[OURS], head)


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
    for frame, share in enumerate(openness):
        if start is None and share < CLOSED:
            start = frame
        elif start is not None and share > OPEN:
            found.append((start, frame))
            start = None
    return found


def expressions(run: Run, head: Head) -> list[Expression]:
    camera = Camera.for_frame(*run.size)
    return [measure_expression(points, head, camera) for points in run.points[:, 0]]


def _blinks(run: Run, head: Head) -> list[list[Stretch]]:
    detector = BlinkDetector()
    blinks = [blink for ended in map(detector.update, expressions(run, head), run.times) for blink in ended]
    return [
        [(run.times.index(blink.start), run.times.index(blink.end)) for blink in blinks if blink.eye == eye]
        for eye in ("left", "right")
    ]


def _overlapping(stretch: Stretch, others: Sequence[Stretch]) -> list[Stretch]:
    return [other for other in others if other[0] <= stretch[1] and stretch[0] <= other[1]]


def _closures_row(name: str, run: Run, head: Head) -> Row:
    found = total = false = 0
    for eye, blinks in enumerate(_blinks(run, head)):
        openness = reference_openness(run, eye)
        false += sum(openness[max(start - 1, 0) : end + 1].min() > OPEN for start, end in blinks)
        for closure in closures(openness):
            total += 1
            if matches := _overlapping(closure, blinks):
                found += 1
                blinks.remove(matches[0])
    target = at_least(0.9) if name == BLINKING else None
    note = f"{found} of {total}; {false} blinks that it does not show"
    return Row(f"{name}: the reference's closures found", found / max(total, 1), "{:.0%}", target, note=note)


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
            source[RIGID_POINTS], shot.truth[0, RIGID_POINTS], method=cv2.LMEDS
        )
        patch, cover = (cv2.warpAffine(layer, matrix, mask.shape[::-1]) for layer in (first.image, soft))
        yield shot._replace(image=np.asarray(cv2.blendLinear(patch, shot.image, cover, 1 - cover), np.uint8))


def _told_apart(runs: Sequence[Run], head: Head) -> float:
    """The share of closures with a blink of the eye that closed, and none of the other."""
    right = []
    for eye, run in enumerate(runs):
        blinks = _blinks(run, head)
        right += [
            bool(_overlapping(closure, blinks[eye])) and not _overlapping(closure, blinks[1 - eye])
            for closure in closures(reference_openness(run, eye))
        ]
    return float(np.mean(right))


def _steadiness_rows(run: Run, head: Head) -> Iterator[Row]:
    spread = Expression(*np.nanstd(expressions(run, head), axis=0))
    for part, value in (
        ("mouth width", spread.mouth_width),
        ("brow height", max(spread.left_brow, spread.right_brow)),
    ):
        yield Row(f"{TURNING}: standard deviation of {part}", value, "{:.1f} mm")
