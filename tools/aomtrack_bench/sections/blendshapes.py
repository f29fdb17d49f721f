"""Blendshapes: agreement with Face Landmarker, the resting face, smiles, and steadiness.

Correlations are on `winks.mp4` and `extreme_expressions.mp4`, for each shape whose deviation in that clip is
over 0.08. Face Landmarker also labelled the training photos, so they show agreement with it and not truth.
The resting face is a studio photo with new noise in each frame. Many of our weights rest at exactly 0, where
they have no jitter.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from aomtrack.blendshapes import INDICES, NAMES
from aomtrack.face import Face
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import PEER, TRACKER, Bench
from aomtrack_bench.footage.scene import FRAME_RATE
from aomtrack_bench.runs import Run, Shot
from aomtrack_bench.scores import Values
from aomtrack_bench.sections.clips import BLINKING, GRIMACING
from aomtrack_bench.sections.eyes import FRONT, THREE_QUARTERS, settled_faces, started_peers, studio_photos
from aomtrack_bench.table import Row, row

LEAST_DEVIATION, SMILE = 0.08, 0.2

_SMILES = [INDICES["mouthSmileLeft"], INDICES["mouthSmileRight"]]
_BLINKS = [INDICES["eyeBlinkLeft"], INDICES["eyeBlinkRight"]]
_RESTING_PEOPLE, _RESTING_FRAMES, _SETTLING_FRAMES = 8, 40, 10
_LEFTWARDS, _RIGHTWARDS, _STARING, _BEFORE_STARING = slice(12, 21), slice(44, 57), slice(11, 15), slice(9)
_NOISE = 3.0  # Grey levels.


def rows(bench: Bench) -> Iterator[Row]:
    pairs = [each for clip in (BLINKING, GRIMACING) for each in moving_shapes(bench, clip).items()]
    found = [(name, np.corrcoef(pair[0], pair[1])[0, 1] if pair[0].std() else 0.0) for name, pair in pairs]
    for title, prefix in (
        (f"Correlation with {PEER}: median of {len(found)} shapes that move", ""),
        ("· jawOpen", "jawOpen"),
        ("· eyeBlink", "eyeBlink"),
        ("· mouthSmile", "mouthSmile"),
    ):
        values = [value for name, value in found if name.startswith(prefix)]
        yield row(title, {TRACKER: float(np.median(values)) if values else np.nan}, "{:.2f}")
    yield _ranges(pairs)
    yield from _hard_rows(bench)

    weights = {
        (expression, views): _weights(settled_faces(bench, studio_photos(bench, [expression], views)))
        for expression in ("neutral", "smiling")
        for views in (FRONT, THREE_QUARTERS)
    }
    for title, views in (("front", FRONT), ("three-quarter", THREE_QUARTERS)):
        neutral, smiling = (weights[each, views][:, _SMILES].mean(axis=1) for each in ("neutral", "smiling"))
        told = np.r_[neutral < SMILE, smiling >= SMILE].mean()
        yield row(f"Smile told from rest at {SMILE}: {title} views", {TRACKER: told}, "{:.1%}")
    front, turned = weights["neutral", FRONT], weights["neutral", THREE_QUARTERS]
    change = abs(turned - front.repeat(len(THREE_QUARTERS), axis=0))
    for title, sizes in (
        ("A neutral face's weights", front),
        ("Their change in three-quarter view", change),
    ):
        yield row(f"{title}: mean", {TRACKER: float(np.nanmean(sizes))}, "{:.3f}")
        yield row("· the worst shape's median", {TRACKER: np.nanmedian(sizes, axis=0).max()}, "{:.3f}")

    yield _jitter(bench)
    smoothed, raw = (_tracked(bench.track(bench.data.clip(BLINKING), smoothing=each)) for each in (1, 0))
    blinks = raw[:, _BLINKS]
    peaks = (blinks > 0.6) & (blinks >= np.roll(blinks, 1, axis=0)) & (blinks > np.roll(blinks, -1, axis=0))
    depths = smoothed[:, _BLINKS][peaks] / blinks[peaks]
    yield row("Depth of the flattest blink, smoothed over raw", {TRACKER: depths.min(initial=1)}, "{:.2f}")


def moving_shapes(bench: Bench, clip: str) -> dict[str, Values]:
    """For each shape that Face Landmarker moves in this clip: (2, frames) our weights, and its own."""
    ours, found = _tracked(bench.track(bench.data.clip(clip))), {}
    with np.load((bench.data.folder / "clips" / clip).with_suffix(".expressions.npz")) as reference:
        for name, theirs in zip(
            reference["names"], reference["blendshapes"][: len(ours)].T.astype(float), strict=True
        ):
            if np.nanstd(theirs) > LEAST_DEVIATION:
                pair = np.array([ours[:, INDICES[name]], theirs])
                found[str(name)] = pair[:, np.isfinite(pair).all(axis=0)]
    return found


def _ranges(pairs: Sequence[tuple[str, Values]]) -> Row:
    ranges = {name: np.ptp(np.hstack([p for n, p in pairs if n == name]), axis=1) for name, _ in pairs}
    shares = {name: ours / theirs for name, (ours, theirs) in ranges.items()}
    least, reached = min(shares, key=shares.__getitem__), sum(each >= 0.5 for each in shares.values())
    cell = f"{reached} of {len(shares)}; the least is {least}, with {shares[least]:.2f}"
    return Row("Shapes that reach half of its range", {TRACKER: cell})


def _hard_rows(bench: Bench) -> Iterator[Row]:
    sideways, stare, nod = (
        dict(zip(NAMES, _tracked(bench.track(bench.data.clip(f"{name}.mp4", "hard"))).T, strict=True))
        for name in ("mouth_sideways", "eyes_wide", "nod_brows")
    )
    smiles = np.array([sideways["mouthSmileLeft"], sideways["mouthSmileRight"]])[:, _LEFTWARDS]
    wide = (stare["eyeWideLeft"] + stare["eyeWideRight"]) / 2
    for title, value in (
        ("mouth_sideways.mp4: least mouthLeft while it is held", sideways["mouthLeft"][_LEFTWARDS].min()),
        ("· least mouthRight while it is held", sideways["mouthRight"][_RIGHTWARDS].min()),
        ("· a one-sided smile's weak side over its strong", np.divide(*np.sort(smiles.max(axis=1)))),
        ("eyes_wide.mp4: least eyeWide in the stare", wide[_STARING].min()),
        ("· most before it", wide[_BEFORE_STARING].max()),
        ("nod_brows.mp4: range of browDown", max(np.ptp(nod[f"browDown{s}"]) for s in ("Left", "Right"))),
    ):
        yield row(title, {TRACKER: value}, "{:.2f}")


def _weights(faces: Sequence[Face | None]) -> Values:
    return np.array([face.blendshapes.weights if face else np.full(len(NAMES), np.nan) for face in faces])


def _tracked(run: Run) -> Values:
    return _weights([next(iter(report.faces), None) for report in run.reports])


def resting(path: Path) -> Iterator[Shot]:
    """A photo with new sensor noise in each frame."""
    image, random = read_image(path), np.random.default_rng(0)
    for frame in range(_RESTING_FRAMES):
        noisy = image + _NOISE * random.standard_normal(image.shape, np.float32)
        yield Shot(noisy.round().clip(0, 255).astype(np.uint8), frame / FRAME_RATE)


def _jitter(bench: Bench) -> Row:
    paths = studio_photos(bench, ["neutral"], FRONT)[:_RESTING_PEOPLE]
    tracks = {TRACKER: [_tracked(bench.track(resting(path))) for path in paths]}
    with started_peers(bench) as peers:
        for path in paths if peers else ():
            assert peers
            readings = map(peers.reader(video=True), resting(path))
            tracks.setdefault(PEER, []).append(np.array([each.weights for each in readings if each]))
    steps = {
        name: float(np.nanmean([abs(np.diff(track[_SETTLING_FRAMES:], axis=0)).mean() for track in each]))
        for name, each in tracks.items()
    }
    return row("Jitter at rest: a weight's mean change from frame to frame", steps, "{:.5f}")
