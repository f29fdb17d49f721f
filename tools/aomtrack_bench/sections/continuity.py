"""Whether a person who stays in the scene keeps one id. MediaPipe has no ids.

Turns of 15° are the sweeps, and turns of 45° are the studio's views. A crossing hides one face wholly. A pair
keeps its ids if both are the same at the end as before the event. The arm is a drawn sleeve. Clips timed as
240 fps move eight times too fast.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from aomtrack.training.evaluation import matching_face
from aomtrack_bench.bench import TRACKER, Bench
from aomtrack_bench.footage import occluders
from aomtrack_bench.footage.scene import FRAME_RATE, NOISE, Placement, Scene, Sprite
from aomtrack_bench.footage.studio import Person, people, studio
from aomtrack_bench.runs import NO_ID, Run, Shot
from aomtrack_bench.scores import success_row
from aomtrack_bench.sections.clips import BEARD, SINGLE_FACE, THREE_FACES, group_clip
from aomtrack_bench.sections.identity import HERE, VISIT_SECONDS
from aomtrack_bench.sections.sweeps import slideshow, sweep_photos
from aomtrack_bench.table import Row, single

_PAIRS, _WIDTH = 20, 120.0
_CROSSING_FRAMES, _SETTLING_FRAMES = 50, 15
_HIDDEN = slice(_SETTLING_FRAMES, _SETTLING_FRAMES + FRAME_RATE)


def rows(bench: Bench) -> Iterator[Row]:
    yield from _turn_and_light_rows(bench, people(bench.data))
    yield from _pair_rows(bench)
    yield from _clip_rows(bench)


def _turn_and_light_rows(bench: Bench, cast: Sequence[Person]) -> Iterator[Row]:
    turns = {
        "15°": [photos for _, photos in sweep_photos(bench.data)],
        "45°": [person.turn(side) for person in cast for side in ("left", "right")],
    }
    for step, series in turns.items():
        runs = [bench.alone(slideshow, [photos[0], *photos, *photos[::-1], photos[0]]) for photos in series]
        yield success_row(f"To profile and back in steps of {step}: one id", list(map(_one_id, runs)))
    for title, footage in (
        ("The light fades to 15% in 1 s", _fading),
        ("One side falls dark at once", _shadowed),
        ("A fifth of the light, with twice the noise", _noisy),
        ("An arm passes in 0.5 s", _behind_an_arm),
    ):
        runs = [bench.alone(footage, seed, person.neutral) for seed, person in enumerate(cast)]
        yield success_row(f"{title}: one id", list(map(_one_id, runs)))


def _fading(seed: int, face: Sprite) -> Iterator[Shot]:
    scene = studio(seed)
    yield from scene.hold(0.5, (face, HERE))
    yield from (scene.shoot((face, HERE), light=light) for light in np.geomspace(1, 0.15, FRAME_RATE))


def _shadowed(seed: int, face: Sprite) -> Iterator[Shot]:
    assert face.points is not None
    scene, lit = (
        studio(seed),
        occluders.side_lit(face.image[..., :3], face.points, np.random.default_rng(seed)),
    )
    yield from scene.hold(VISIT_SECONDS, (face, HERE))
    yield from scene.hold(VISIT_SECONDS, (face._replace(image=np.dstack([lit, face.image[..., 3]])), HERE))


def _noisy(seed: int, face: Sprite) -> Iterator[Shot]:
    scene, random = studio(seed), np.random.default_rng(seed)
    for frame in range(2 * FRAME_RATE):
        shot = scene.shoot((face, HERE._replace(x=HERE.x + frame)), light=0.2)
        grain = 3**0.5 * NOISE * random.standard_normal((*shot.image.shape[:2], 1), np.float32)
        yield shot._replace(image=np.clip(shot.image + grain + 0.5, 0, 255).astype(np.uint8))


def _behind_an_arm(seed: int, face: Sprite) -> Iterator[Shot]:
    scene, arm = studio(seed), occluders.arm(seed)
    yield from scene.hold(VISIT_SECONDS, (face, HERE))
    for offset in np.linspace(-1, 1, FRAME_RATE // 2) * HERE.width:
        yield scene.shoot((face, HERE), (arm, HERE._replace(x=HERE.x + offset, roll=20)))
    yield from scene.hold(VISIT_SECONDS, (face, HERE))


def _one_id(run: Run) -> bool:
    return _id_count(run) == 1 and run.counts[-1] == 1


def _id_count(run: Run) -> int:
    return len({face_id for report in run.reports for face_id in report.ids})


def _pair_rows(bench: Bench) -> Iterator[Row]:
    pairs = bench.data.sample(list(itertools.pairwise(bench.data.portraits(_PAIRS + 1))))
    crossing, hiding = (
        [bench.alone(f, seed, *pair) for seed, pair in enumerate(pairs)] for f in (cross, hide)
    )
    for title, runs in (("Two people cross", crossing), ("One of two hides for 1 s", hiding)):
        yield success_row(f"{title}: both ids kept", list(map(_kept_ids, runs)))
    stuck = max(run.found[_HIDDEN, 1].sum() for run in hiding)
    yield single("· frames in which the hidden face is still reported, at worst", stuck, "{}")
    yield single("· frames with two tracks on one face", sum(run.doubles for run in crossing + hiding), "{}")


def cross(seed: int, behind: Sprite, ahead: Sprite) -> Iterator[Shot]:
    """Two faces change sides, and one wholly hides the other on the way."""
    scene = Scene(seed)
    for frame in range(-_SETTLING_FRAMES, _CROSSING_FRAMES + 2 * _SETTLING_FRAMES):
        offset = 190 * math.cos(math.pi * np.clip(frame / _CROSSING_FRAMES, 0, 1))
        yield scene.shoot(
            (behind, Placement(320 - offset, 230, _WIDTH)),
            (ahead, Placement(320 + offset, 250, 1.1 * _WIDTH)),
        )


def hide(seed: int, bystander: Sprite, hider: Sprite) -> Iterator[Shot]:
    """A board covers one face, which moves by half its width meanwhile."""
    scene, board = Scene(seed), occluders.board(seed)
    stay, before, after = (Placement(x, 240, _WIDTH) for x in (140, 420, 420 + _WIDTH / 2))
    yield from scene.hold(_HIDDEN.start / FRAME_RATE, (bystander, stay), (hider, before))
    yield from scene.hold(1, (bystander, stay), (hider, before), (board, before))
    yield from scene.hold(1, (bystander, stay), (hider, after))


def _kept_ids(run: Run) -> bool:
    before, after = run.ids[_SETTLING_FRAMES - 1], run.ids[-1]
    return NO_ID not in before and np.array_equal(before, after)


def _clip_rows(bench: Bench) -> Iterator[Row]:
    extra = [name for name in SINGLE_FACE if _id_count(bench.follow_clip(name)[TRACKER]) != 1]
    measure = f"Clips of one person with one id, of {len(SINGLE_FACE)}"
    yield single(measure, len(SINGLE_FACE) - len(extra), "{}", f"not {', '.join(extra)}" if extra else "")
    for title, step, pace in (
        ("every 30th frame, at 1 fps", 30, 1),
        ("timed as 240 fps", 1, 1 / 8),
        ("timed in milliseconds", 1, 1000),
    ):
        counts = (_id_count(bench.track(_retimed(bench.data.clip(name), step, pace))) for name in SINGLE_FACE)
        yield single(f"· {title}", sum(count == 1 for count in counts), "{}")
    for name, count in ((THREE_FACES, 3), (BEARD, 2)):
        run = group_clip(bench, name)[TRACKER]
        yield single(f"{name}: ids for its {count} people", _id_count(run), "{}")
        yield single("· changes of id on a face that stays in view", id_changes(run), "{}")


def _retimed(shots: Iterator[Shot], step: int, pace: float) -> Iterator[Shot]:
    return (shot._replace(time=shot.time * pace) for shot in itertools.islice(shots, 0, None, step))


def id_changes(run: Run) -> int:
    """The order of a reference's faces is no identity, so follow each by its place from frame to frame."""
    changes, last_ids = 0, run.ids[0]
    for frame, (before, now) in enumerate(itertools.pairwise(run.truth), start=1):
        earlier = [matching_face(before, face) for face in now]
        expected = np.array([NO_ID if index is None else last_ids[index] for index in earlier])
        seen = run.ids[frame]
        changes += int(np.sum((seen != NO_ID) & (expected != NO_ID) & (seen != expected)))
        last_ids = np.where(seen == NO_ID, expected, seen)
    return changes
