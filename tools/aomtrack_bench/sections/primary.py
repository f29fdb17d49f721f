"""Which face is primary. MediaPipe has no such choice.

The man in front is the reference's largest face. The speaker is 160 px wide and the others 60 px. The wait
runs from the speaker's first frame, and a trial counts only if the speaker is still primary after 3.5 s.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.landmarks import radius
from aomtrack_bench.bench import TRACKER, Bench
from aomtrack_bench.footage import occluders
from aomtrack_bench.footage.crowd import grid
from aomtrack_bench.footage.scene import FRAME_RATE, Placement, Scene, Sprite
from aomtrack_bench.footage.studio import Person, people, studio
from aomtrack_bench.runs import Report, Run, Shot, frames_until
from aomtrack_bench.scores import share, success_row
from aomtrack_bench.sections.clips import TALKING, THREE_FACES, group_clip
from aomtrack_bench.table import Row, single, text

NOBODY, UNKNOWN = -1, -2
"""No face is primary; or the primary face is on none of the true ones."""

_SCENES = 10
_BACKGROUND_WIDTH, _SPEAKER = 60, Placement(320, 320, 160)
_NEAR, _FAR = Placement(450, 240, 150), Placement(140, 240, 90)
_WALKING_FRAMES, _HIDDEN_SECONDS = 15, 0.5


def rows(bench: Bench) -> Iterator[Row]:
    run = group_clip(bench, THREE_FACES)[TRACKER]
    in_front = np.nanargmax(radius(run.truth), axis=1)
    chosen = primaries(run)
    yield single(
        f"{THREE_FACES}: frames with the man in front as primary", share(chosen == in_front), "{:.1%}"
    )
    ids = [face.id for report in run.reports for face in report.faces if face.primary]
    yield single("· changes of the primary id", sum(a != b for a, b in itertools.pairwise(ids)), "{}")
    alone = bench.track(bench.data.clip(THREE_FACES), max_faces=1)
    yield single("· the same frames with `max_faces=1`", share(primaries(alone) == in_front), "{:.1%}")

    faces = bench.data.portraits(5 * _SCENES)
    groups = bench.data.sample([faces[start::_SCENES] for start in range(_SCENES)])
    for title, settings in (
        ("", {}),
        (", `max_faces=4`", {"max_faces": 4}),
        (", `max_faces=1`", {"max_faces": 1}),
    ):
        runs = [bench.alone(walking_in, seed, group, **settings) for seed, group in enumerate(groups)]
        yield _takeover_row(f"A speaker walks in before four small faces{title}", runs)

    pairs = [group[:2] for group in groups]
    passed = [primaries(bench.alone(_passing, seed, *pair)) for seed, pair in enumerate(pairs)]
    kept = [each[-1] == 0 and 1 not in each for each in passed]
    yield success_row("A larger face passes in 0.5 s: never primary", kept)
    hidden = [primaries(bench.alone(_hiding, seed, *pair)) for seed, pair in enumerate(pairs)]
    kept = [each[-1] == 0 and 1 not in each[FRAME_RATE * 2 :] for each in hidden]
    yield success_row("The primary face hides for 0.5 s: no jump to another", kept)

    speaker = list(bench.data.clip(TALKING[0]))
    chosen_last = [
        primaries(bench.alone(_beside_a_poster, seed, group[0], speaker))[-1]
        for seed, group in enumerate(groups)
    ]
    yield success_row(
        "A real speaker beside a larger poster: primary after 5 s", [each == 1 for each in chosen_last]
    )

    cast = people(bench.data)
    pinned = [
        _pin_follows(bench, seed, *pair) for seed, pair in enumerate(itertools.pairwise([*cast, cast[0]]))
    ]
    yield success_row("A pinned, smaller face leaves for 3 s and returns elsewhere: primary again", pinned)


def primaries(run: Run) -> NDArray[np.int64]:
    """(frames,) the index of the true face that is primary, or NOBODY or UNKNOWN."""
    chosen = np.array([UNKNOWN if any(f.primary for f in report.faces) else NOBODY for report in run.reports])
    for (frame, face), match in run.matches.items():
        if run.reports[frame].faces[match].primary:
            chosen[frame] = face
    return chosen


def walking_in(seed: int, faces: Sequence[Sprite]) -> Iterator[Shot]:
    """The last face comes in from the side, and then stays for 3 s."""
    scene, speaker = Scene(seed), faces[-1]
    behind = grid(faces[:-1], 4, (640, 160), _BACKGROUND_WIDTH)
    yield from scene.hold(2, *behind, (speaker, None))
    for x in np.linspace(_SPEAKER.width / 2, _SPEAKER.x, _WALKING_FRAMES):
        yield scene.shoot(*behind, (speaker, _SPEAKER._replace(x=x)))
    yield from scene.hold(3, *behind, (speaker, _SPEAKER))


def _takeover_row(measure: str, runs: Sequence[Run]) -> Row:
    waits = []
    for run in runs:
        speaking = (primaries(run) == run.truth.shape[1] - 1)[run.present[:, -1]]
        waits.append(frames_until(speaking) / FRAME_RATE if speaking[-1] else math.inf)
    note = f"median {text(float(np.median(waits)), '{:.2f} s')}"
    return success_row(f"{measure}: becomes primary", np.isfinite(waits).tolist(), note)


def _passing(seed: int, user: Sprite, passer: Sprite) -> Iterator[Shot]:
    scene = Scene(seed)
    yield from scene.hold(2, (user, _FAR), (passer, None))
    for x in np.linspace(350, 550, _WALKING_FRAMES):
        yield scene.shoot((user, _FAR), (passer, _NEAR._replace(x=x)))
    yield from scene.hold(1, (user, _FAR), (passer, None))


def _beside_a_poster(seed: int, poster: Sprite, speaker: Sequence[Shot]) -> Iterator[Shot]:
    scene, (height, width, _) = Scene(seed), speaker[0].image.shape
    for frame in [*speaker, *speaker[::-1]]:
        scene.background[:height, :width] = frame.image
        shot = scene.shoot((poster, Placement(500, 300, 190)))
        yield shot._replace(truth=np.concatenate([shot.truth, frame.truth]))


def _hiding(seed: int, user: Sprite, bystander: Sprite) -> Iterator[Shot]:
    scene, board = Scene(seed), occluders.board(seed)
    for seconds, cover in ((2, None), (_HIDDEN_SECONDS, _NEAR), (1, None)):
        yield from scene.hold(seconds, (user, _NEAR), (bystander, _FAR), (board, cover))


def _pin_follows(bench: Bench, seed: int, chosen: Person, other: Person) -> bool:
    scene, tracker = studio(seed), bench.new_tracker()

    def show(seconds: float, face: Sprite, x: float | None) -> Run:
        place = None if x is None else Placement(x, 240, 90)
        shots = list(scene.hold(seconds, (other.neutral, Placement(320, 240, 125)), (face, place)))
        faces = [tracker.update(shot.image, shot.time) for shot in shots][-1]
        return Run([Report.of(faces, math.nan)], [shots[-1].truth])

    before = show(1, chosen.neutral, 100)
    if not before.found[0, 1]:
        return False
    tracker.set_primary(int(before.ids[0, 1]))
    show(0.5, chosen.neutral, 100)
    show(3, chosen.neutral, None)
    return bool(primaries(show(1.5, chosen.smiling, 540))[0] == 1)
