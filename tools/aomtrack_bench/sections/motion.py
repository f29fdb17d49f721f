"""How truly small movements are followed, and how still a still face stays.

Jitter on a real clip is mostly real motion, so a low figure rewards damping. These rows measure the two sides
apart, on eight photos with 100 px between the outer eye corners, at 30 fps, with fresh noise of 2 grey levels
in each frame.

- Gain and lag. The photo is warped so that the mouth's corners, the brows or the whole head move along a
  sine: ±1.5 px at 3 Hz for the gain, and ±2.5 px at 0.5 Hz for the lag. A sine is fitted to the reported
  points' movement along the true one. A gain of 1 keeps all of it.
- Wobble is a point's mean move from frame to frame on a still face. H.264 is x264 at its default quality.
- Forwards against backwards compares the first 300 frames of each of the nine clips of one person with the
  same frames played in reverse. It shows how much a fit depends on the one before.
"""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from aomtrack.landmarks import Points, as_complex, nme
from aomtrack_bench.bench import TRACKER, Bench, Footage, compare
from aomtrack_bench.footage.oscillation import PARTS, moves, oscillating, through_h264
from aomtrack_bench.footage.scene import FRAME_RATE, Sprite
from aomtrack_bench.runs import Race, Run, Shot, finite_mean
from aomtrack_bench.sections.clips import SINGLE_FACE
from aomtrack_bench.table import Row, row

RAW = "`Tracker(smoothing=0)`"
QUICK, SLOW = (1.5, 3.0), (2.5, 0.5)
"""Pixels either way, and hertz."""
SETTLING = FRAME_RATE
"""Frames that are not scored."""
NOISE, HEAVY_NOISE = 2.0, 4.0

_FACES, _SECONDS = 8, 5.0
_REVERSED_FRAMES = 300


def rows(bench: Bench) -> Iterator[Row]:
    faces = list(enumerate(bench.data.sample(bench.data.portraits(_FACES))))
    for title, wave, figure, form in (
        ("Gain at 3 Hz", QUICK, gain, "{:.2f}"),
        ("Lag at 0.5 Hz", SLOW, lag, "{:.0f} ms"),
    ):
        parts = []
        for part in PARTS:
            races = [_race(bench, oscillating, *face, part, *wave, _SECONDS, NOISE) for face in faces]
            parts.append(
                {
                    name: float(
                        np.mean(
                            [figure(each[name].points[:, 0], each[name].truth[0, 0], part) for each in races]
                        )
                    )
                    for name in races[0]
                }
            )
        yield row(title, {name: float(np.mean([each[name] for each in parts])) for name in parts[0]}, form)
        yield from (row(f"· {part}", figures, form) for part, figures in zip(PARTS, parts, strict=True))
    for title, footage in (("Wobble at rest", at_rest), ("· with twice the noise, through H.264", coded)):
        yield compare(title, [_race(bench, footage, *face) for face in faces], _mean_wobble, "{:.3f} px")
    gaps = [_path_dependence(bench, name) for name in SINGLE_FACE]
    yield row("Real clips, forwards against backwards: NME", {RAW: float(np.mean(gaps))}, "{:.2f}")


def at_rest(seed: int, face: Sprite, noise: float = NOISE) -> Iterator[Shot]:
    return oscillating(seed, face, "head", 0, 0, _SECONDS, noise)


def coded(seed: int, face: Sprite) -> Iterator[Shot]:
    return through_h264(at_rest(seed, face, HEAVY_NOISE))


def gain(track: Points, rest: Points, part: str) -> float:
    """The share of a QUICK movement that a (frames, 68, 2) track keeps."""
    return abs(_response(track, rest, part, *QUICK))


def lag(track: Points, rest: Points, part: str) -> float:
    """The milliseconds by which it trails a SLOW one."""
    return float(-1000 * np.angle(_response(track, rest, part, *SLOW)) / (2 * np.pi * SLOW[1]))


def wobble(track: Points) -> float:
    """A point's mean move from frame to frame."""
    return finite_mean(np.linalg.norm(np.diff(track[SETTLING:], axis=0), axis=-1))


def _response(track: Points, rest: Points, part: str, pixels: float, hertz: float) -> complex:
    """The sine that best fits the track's movement along the part's, over the true sine."""
    move = moves(rest, part, as_complex(rest))
    along = (as_complex(track[SETTLING:]) @ move.conj()).real / (abs(move) ** 2).sum()
    phases = 2 * np.pi * hertz * np.arange(SETTLING, len(track)) / FRAME_RATE
    waves = np.column_stack([np.sin(phases), np.cos(phases), np.ones_like(phases)])
    return complex(*(np.linalg.pinv(waves) @ along)[:2]) / pixels


def _mean_wobble(runs: list[Run]) -> float:
    return float(np.mean([wobble(run.points[:, 0]) for run in runs]))


def _race(bench: Bench, footage: Footage, *arguments: object) -> Race:
    shots = list(footage(*arguments))
    runs = bench.follow(functools.wraps(footage)(lambda: shots))
    return {TRACKER: runs[TRACKER], RAW: bench.track(shots, smoothing=0)} | runs


def _path_dependence(bench: Bench, name: str) -> float:
    shots = list(itertools.islice(bench.data.clip(name), _REVERSED_FRAMES))
    backwards = (later._replace(time=shot.time) for shot, later in zip(shots, shots[::-1], strict=True))
    there, back = (bench.track(each, smoothing=0).points[:, 0] for each in (shots, backwards))
    return finite_mean(nme(there, back[::-1]))
