"""Rebuild the blendshape model, from photos that MediaPipe's Face Landmarker labels, and from renderings."""

import argparse
import contextlib
import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
import platformdirs
from numpy.typing import NDArray

import aomtrack
from aomtrack.blendshapes import INDICES
from aomtrack.landmarks import as_complex
from aomtrack.model.blendshapes import FILE_NAME
from aomtrack.sources.photo import read_image
from aomtrack.training.blendshape_samples import NO_PAIR, Labels, Portrait
from aomtrack.training.expressions import of_eyes
from aomtrack_bench.peers import MESH_MAP, VERSION, Peers, Reading, head_pose, to_68
from aomtrack_bench.runs import Shot
from aomtrack_cli.console import complain, say

Values = NDArray[np.float64]

_ROOT = Path(__file__).resolve().parents[2]
_CACHE = platformdirs.user_cache_path("aomtrack-benchmark")
_PHOTOS = {
    "studio": "studio/*.jpg",
    "shut": "eyes/shut/train/*.jpg",
    "faces": "faces/train/*/*.jpg",
    "turned": "turned/train/aflw_*.jpg",
    "diverse": "diverse/train/*.jpg",
    "expressive": "diverse/expressive/*.jpg",
}
_TIGHT_CROPS = ("shut", "diverse", "expressive")  # Face Landmarker finds these only with a border.
_STUDIO_PHOTOS = 330  # The first 33 people. The benchmark measures on the rest.

_BLINKS, _DOWNS, _UPS = map(of_eyes, ("eyeBlink", "eyeLookDown", "eyeLookUp"))
_CORNERS, _LIDS = [[33, 133], [263, 362]], [[159, 145], [386, 374]]  # Of its mesh, the image's left first.
_FULL_BLINK = 0.65  # What it gives a shut eye.
# Its blink, and the lids' gap in eye widths. An eye between the two is not labelled.
_OPEN, _SHUT = (0.35, 0.18), (0.6, 0.09)
_SMILING_GAP = 0.14  # A smile narrows an open eye.
_LOOKING = 0.5  # The blink under which an eye has a gaze.
_SMILES, _LEAST_SMILE = [INDICES["mouthSmileLeft"], INDICES["mouthSmileRight"]], 0.55
_MOST_NOD = math.radians(10)  # Further down, it takes a nod for a frown.

# In mm. The eyeball's centre is behind the middle of its corners, and a little outside it.
_EYE_SPAN, _EYEBALL_RADIUS, _EYEBALL_DEPTH, _EYEBALL_OFFSETS = 90.0, 11.3, 7.5, np.array([-1.6, 1.6])
# Its pupils hardly move up and down, so an eye's pitch in the head is taken from eyeLookDown - eyeLookUp.
_RADIANS_PER_LOOK, _LEVEL_LOOK = 0.9, -0.08

_COPIES, _MOST_COPIES, _STUDIO_COPIES, _SHUT_COPIES, _RENDERINGS = 2, 6, 10, 8, 28
_ACTIVE = 0.3
# A face is rendered with new expressions only if none of these shapes is active.
_TELLING = ("jaw", "mouthSmile", "eyeBlink", "eyeLookDown")
# It shrinks these shapes or never moves them, so renderings teach them. A photo's label is 0 if each of the
# shapes beside it is under this weight, and is otherwise unknown.
_RENDERED = {
    "eyeWide": (("eyeWide",), 0.03),
    "cheekSquint": (("mouthSmile", "eyeSquint"), 0.2),
    "noseSneer": (("mouthUpperUp", "browDown"), 0.3),
}


def label_all(data: Path, peers: Path, cache: Path) -> dict[str, dict[Path, Reading]]:
    """Face Landmarker's readings of each set of photos. They are kept in `cache`."""
    sets: dict[str, dict[Path, Reading]] = {}
    for name in _PHOTOS:
        saved = cache / f"teacher-{VERSION}-{name}.npz"
        if not saved.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(Peers(peers, data / "peers")) as process:
                found = dict(_read(_photos(name, data), process, border=name in _TIGHT_CROPS))
            _, meshes, weights = zip(*found.values(), strict=True)
            names, partial = [path.relative_to(data).as_posix() for path in found], cache / "partial.npz"
            np.savez(partial, names=names, meshes=meshes, weights=weights)
            partial.replace(saved)
        with np.load(saved) as arrays:
            rows = zip(arrays["names"], arrays["meshes"], arrays["weights"], strict=True)
            sets[name] = {data / path: Reading(math.nan, *rest) for path, *rest in rows}
    return sets


def _read(paths: Iterable[Path], peers: Peers, border: bool) -> Iterator[tuple[Path, Reading]]:
    read = peers.reader(video=False)
    for path in paths:
        image = read_image(path)
        pad = max(image.shape) // 4 if border else 0
        if reading := read(Shot(cv2.copyMakeBorder(image, pad, pad, pad, pad, cv2.BORDER_CONSTANT), 0)):
            yield path, reading._replace(mesh=reading.mesh - (pad, pad, 0))


def portraits(readings: Mapping[str, Mapping[Path, Reading]], data: Path) -> list[Portrait]:
    """Weights are moved so that the median neutral face is at 0, and a shut eye's blink is 1."""
    mesh_map, studio = np.load(data / "peers" / MESH_MAP), readings["studio"]
    rest = np.median([each.weights for path, each in studio.items() if "neutral_front" in path.name], axis=0)
    level = np.median(
        [head_pose(each.mesh).angles[0] for path, each in studio.items() if "front" in path.name]
    )
    full = np.where(np.isin(range(len(rest)), _BLINKS), _FULL_BLINK, 1)

    def portrait(path: Path, reading: Reading) -> Portrait:
        weights, shape = ((reading.weights - rest) / (full - rest)).clip(0, 1), to_68(reading.mesh, mesh_map)
        labels = Labels(
            as_complex(shape), weights, _shut(reading), as_complex(reading.pupils), gaze_of(reading)
        )
        renderings = _RENDERINGS * bool(weights[_named(*_TELLING)].max() < _ACTIVE)
        if head_pose(reading.mesh).angles[0] > level + _MOST_NOD:
            weights[_named("browDown")] = np.nan
        return Portrait(path, labels, renderings=renderings)

    sets = {name: [portrait(*item) for item in each.items()] for name, each in readings.items()}
    posed = _studio(_photos("studio", data), {each.image: each for each in sets.pop("studio")})
    shut = [_with_shut_eyes(each) for each in sets.pop("shut")]
    others = _favouring_rare_shapes([each for group in sets.values() for each in group])
    return [_without_doubtful_weights(each) for each in (*posed, *shut, *others)]


def _named(*prefixes: str) -> list[int]:
    return [index for name, index in INDICES.items() if name.startswith(prefixes)]


def _without_doubtful_weights(portrait: Portrait) -> Portrait:
    given, weights = portrait.labels.weights, portrait.labels.weights.copy()
    for shape, (signs, most) in _RENDERED.items():
        weights[_named(shape)] = 0 if np.nanmax(given[_named(*signs)]) < most else np.nan
    return portrait._replace(labels=portrait.labels._replace(weights=weights))


def _photos(name: str, data: Path) -> list[Path]:
    if not (paths := sorted(data.glob(_PHOTOS[name]))):
        raise aomtrack.AomtrackError(f"there are no photos at {data / _PHOTOS[name]}")
    return paths[: _STUDIO_PHOTOS if name == "studio" else None]


def _shut(reading: Reading) -> Values:
    gaps, widths = (
        np.linalg.norm(np.diff(reading.mesh[pairs], axis=1)[:, 0], axis=1) for pairs in (_LIDS, _CORNERS)
    )
    blinks, gaps = reading.weights[_BLINKS], gaps / widths
    least_gap = _SMILING_GAP if reading.weights[_SMILES].mean() > _LEAST_SMILE else _OPEN[1]
    is_open, is_shut = (blinks < _OPEN[0]) | (gaps > least_gap), (blinks > _SHUT[0]) & (gaps < _SHUT[1])
    return np.select([is_open, is_shut], [0, 1], np.nan)


def gaze_of(reading: Reading) -> NDArray[np.complex128]:
    """Sideways, from where the pupil lies on the eyeball. The mesh's own roll is taken out, and put back."""
    mesh, rotation = reading.mesh, head_pose(reading.mesh).rotation
    down = complex(*rotation[:2, 1])
    roll, millimetre = -1j * down / abs(down), np.linalg.norm(mesh[33] - mesh[263]) / _EYE_SPAN
    across, away = (complex(*rotation[:2, axis]) / roll for axis in (0, 2))
    offsets = as_complex(reading.pupils - mesh[_CORNERS, :2].mean(axis=1)) / roll / millimetre
    x = (offsets - _EYEBALL_OFFSETS * across - _EYEBALL_DEPTH * away).real / _EYEBALL_RADIUS
    look = (reading.weights[_DOWNS] - reading.weights[_UPS]).mean() - _LEVEL_LOOK
    y = np.sin(_RADIANS_PER_LOOK * look - np.arcsin(away.imag))
    return np.where(reading.weights[_BLINKS] < _LOOKING, (x.clip(-1, 1) + 1j * y) * roll, np.nan * (1 + 1j))


def _studio(paths: Sequence[Path], labelled: Mapping[Path, Portrait]) -> Iterator[Portrait]:
    """Every view takes the weights of the frontal one, which teaches that a turn is no expression."""
    for path in paths:
        person, expression, side = path.stem.split("_")[:3]
        front = labelled[path.with_name(f"{person}_{expression}_front.jpg")].labels
        if side == "front":  # They look at the lens, and in the other views straight ahead.
            own = front._replace(gaze=np.zeros(2, complex))
        elif "profile" not in path.name and path in labelled:
            own = labelled[path].labels
        elif faces := aomtrack.find_faces(read_image(path), max_faces=1):
            ahead = np.full(2, -1 if side == "left" else 1, complex)
            own = front._replace(shape=as_complex(faces[0].points), pupils=NO_PAIR, gaze=ahead)
        else:
            continue
        weights = front.weights.copy()
        weights[_SMILES] = weights[_SMILES].clip(_LEAST_SMILE, 1) if expression == "smiling" else 0
        renderings = 2 * _RENDERINGS * ((expression, side) == ("neutral", "front"))
        yield Portrait(path, own._replace(weights=weights, shut=np.zeros(2)), _STUDIO_COPIES, renderings)


def _with_shut_eyes(portrait: Portrait) -> Portrait:
    portrait.labels.weights[_BLINKS] = 1
    return Portrait(portrait.image, portrait.labels._replace(shut=np.ones(2), gaze=NO_PAIR), _SHUT_COPIES)


def _favouring_rare_shapes(portraits: Sequence[Portrait]) -> list[Portrait]:
    active = np.array([each.labels.weights for each in portraits]) > _ACTIVE
    rarity = (active / np.sqrt(np.maximum(active.mean(axis=0), 1e-9))).max(axis=1)
    copies = rarity.clip(_COPIES, _MOST_COPIES).round().astype(int)
    return [each._replace(copies=count) for each, count in zip(portraits, copies.tolist(), strict=True)]


def main(words: list[str] | None = None) -> int:
    from aomtrack.training.blendshapes import train_blendshapes

    parser = argparse.ArgumentParser(prog="tools/train-blendshapes", description=__doc__)
    for option, default, purpose in (
        ("--data", _ROOT.parent / "shared" / "data", "the training data"),
        ("--peers", _CACHE / "peers", "MediaPipe's environment, made on first use"),
        ("--cache", _CACHE / "results", "MediaPipe's saved labels"),
        ("--output", _ROOT / "models" / "aomtrack_models" / FILE_NAME, "the file to replace"),
    ):
        parser.add_argument(option, type=Path, default=default, help=f"{purpose} (default: %(default)s)")
    given = parser.parse_args(words)
    try:
        say("Labelling the photos.")
        photos = portraits(label_all(given.data, given.peers, given.cache), given.data)
        say(f"Learning from {sum(each.copies for each in photos):,} copies of {len(photos):,} photos.")
        aomtrack.save_model(train_blendshapes(photos, aomtrack.load_model()), given.output)
    except (aomtrack.AomtrackError, OSError) as error:
        complain(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
