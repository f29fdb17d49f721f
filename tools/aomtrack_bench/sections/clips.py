"""Real clips: against their model-labelled reference tracks, and the hard ones that have none.

Faces are those of the reference. That of `three_faces.avi` takes a mug for a face in about 30 frames, which
count as misses. That of `beard_two_faces.mp4` is poor on the man and often loses him, so his row interpolates
his place. The hard clips have no reference: the median roll shows whether the shape is the right way up.

The clips' reference tracks are model-labelled: they are MediaPipe FaceMesh, mapped to 68 points. They show
gross failure but are not ground truth, and they favour MediaPipe. The clips are not unseen footage either:
failures on them prompted changes.
"""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import interp1d

from aomtrack.landmarks import Points
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import PEER_FACES_IN_A_PHOTO, TRACKER, Bench, compare, repeated
from aomtrack_bench.runs import Race, Run, Shot, mean_error, share_held
from aomtrack_bench.scores import share
from aomtrack_bench.sections.false_faces import CUT_TO_NO_FACE
from aomtrack_bench.table import Row, row, text

TALKING = ("talking_glasses.mpg", "talking_goatee.mpg", "franck_talking.mp4")
TURNING, BLINKING, GRIMACING = "head_turns.avi", "winks.mp4", "extreme_expressions.mp4"
DIM, HAND = "changing_light.wmv", "hand_over_face.mp4"
SINGLE_FACE = (*TALKING, TURNING, DIM, BLINKING, GRIMACING, HAND, CUT_TO_NO_FACE)
THREE_FACES, BEARD = "three_faces.avi", "beard_two_faces.mp4"

_HARD_CLIPS = ("sideways.mp4", "reclining.mp4", "surgeon.mp4", "long_closure.mp4", "starts_shut.mp4")
_HARD_PHOTOS = ("close_up.jpg", "shut.png")
_MANS_SIDE = 620  # In BEARD the man stays to the right of this column, and the child to its left.


def rows(bench: Bench) -> Iterator[Row]:
    races = {name: bench.follow_clip(name) for name in SINGLE_FACE}
    races |= {name: group_clip(bench, name) for name in (THREE_FACES, BEARD)}
    for name, each in races.items():
        # The reference is MediaPipe's own mesh, so an error against it says nothing of MediaPipe.
        cells = {column: f"{share(run.found[run.present]):.1%}" for column, run in each.items()}
        ours = [each[TRACKER]]
        cells[TRACKER] += f" ({share_held(ours):.1%} within NME 8; mean {text(mean_error(ours), '{:.2f}')})"
        yield Row(f"{name}: faces found", cells)
    man = bearded_man(races[BEARD][TRACKER].truth)
    held = {name: share(Run(run.reports, list(man[:, None])).found) for name, run in races[BEARD].items()}
    yield row("· the bearded man, over all frames", held, "{:.1%}")
    yield from _hard_rows(bench)


def group_clip(bench: Bench, name: str) -> Race:
    return bench.follow_clip(name, PEER_FACES_IN_A_PHOTO)


def bearded_man(truth: Points) -> Points:
    """(frames, 68, 2). He is always in view, so his place is interpolated where the reference loses him."""
    frames, faces = np.nonzero(truth[..., 0].mean(axis=-1) > _MANS_SIDE)
    frames, first = np.unique(frames, return_index=True)
    seen = truth[frames, faces[first]]
    return interp1d(frames, seen, axis=0)(np.clip(np.arange(len(truth)), frames[0], frames[-1]))


def _hard_rows(bench: Bench) -> Iterator[Row]:
    for name in _HARD_CLIPS:
        runs = bench.follow(bench.data.clip, name, "hard")
        yield Row(f"hard/{name}: frames with one face", {column: _held(run) for column, run in runs.items()})

    def photo(name: str) -> Iterator[Shot]:
        return repeated(Shot(read_image(bench.data.folder / "hard" / name), 0))

    for name in _HARD_PHOTOS:
        yield compare(
            f"hard/{name}: faces, of 1", [bench.follow(photo, name)], lambda r: r[0].counts[-1], "{}"
        )
    runs = bench.follow(bench.data.clip, "classroom.mp4", "hard", peer_faces=PEER_FACES_IN_A_PHOTO)
    yield compare(
        "hard/classroom.mp4: faces in a frame, of 4", [runs], lambda r: r[0].counts.mean(), "{:.1f}"
    )


def _held(run: Run) -> str:
    """With no reference, the roll shows whether the shape is the right way up."""
    rolls = [report.angles(0)[2] for report in run.reports if len(report.points)]
    return f"{share(run.counts == 1):.0%}" + (f" (roll {round(np.median(rolls))}°)" if rolls else "")
