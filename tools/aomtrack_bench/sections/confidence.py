"""Whether each fitter knows when it is wrong: `Face.confidence`, and `Convergence.converged`.

Each fitter tracks every fourth common photo and every challenging one, plain and behind a drawn hand. A fit
that the tracker drops is not reported, so the AUC is among the fits that a user sees. On the wrong pictures
`aomtrack.fit` starts from an upright face shape; on an upside-down photo, that shape lies over the face.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack.landmarks import mirrored
from aomtrack.training.evaluation import FAILURE_NME
from aomtrack_bench.bench import Bench, repeated
from aomtrack_bench.data import labelled_photo
from aomtrack_bench.footage.occluders import occluded
from aomtrack_bench.runs import Run, Shot, finite_mean
from aomtrack_bench.scores import auc, share
from aomtrack_bench.table import Row, row

_FACES_FROM_A_SET, _WRONG_PICTURES = 135, 100


def _noise(photo: Shot, random: np.random.Generator) -> Shot:
    return photo._replace(image=random.integers(256, size=photo.image.shape, dtype=np.uint8))


def _black(photo: Shot, _: np.random.Generator) -> Shot:
    return photo._replace(image=np.zeros_like(photo.image))


def upside_down(photo: Shot, _: np.random.Generator) -> Shot:
    """The truth becomes an upright shape that lies over the inverted face."""
    height, width = photo.image.shape[:2]
    start = mirrored(photo.truth, width)
    start[..., 1] += height - 1 - start[..., 1].min() - start[..., 1].max()
    return Shot(np.ascontiguousarray(photo.image[::-1, ::-1]), 0, start)


WRONG: dict[str, Callable[[Shot, np.random.Generator], Shot]] = {
    "noise": _noise,
    "black": _black,
    "upside-down faces": upside_down,
}


def rows(bench: Bench) -> Iterator[Row]:
    data, random = bench.data, np.random.default_rng(0)
    spaced = (each[:: max(len(each) // _FACES_FROM_A_SET, 1)] for each in data.face_sets.values())
    photos = [labelled_photo(face) for faces in spaced for face in data.sample(faces)]
    photos += [photo._replace(image=occluded(photo.image, photo.truth[0], random)) for photo in photos]
    fits = {f"`{name}`": _fits(bench, name, photos) for name in FITTER_NAMES}

    def each(measure: str, figure: Callable[[np.ndarray, np.ndarray], float], form: str) -> Row:
        return row(measure, {name: figure(*pair) for name, pair in fits.items()}, form)

    yield each(f"Good fits (within NME 8), of {len(photos)} photos", lambda good, _: len(good), "{}")
    yield each("· mean confidence", lambda good, _: finite_mean(good[:, 0]), "{:.2f}")
    yield each("· converged", lambda good, _: share(good[:, 1]), "{:.1%}")
    yield each("Poor fits that are still reported", lambda _, poor: len(poor), "{}")
    yield each("· mean confidence", lambda _, poor: finite_mean(poor[:, 0]), "{:.2f}")
    yield each("Confidence separates the two: AUC", lambda good, poor: auc(good[:, 0], poor[:, 0]), "{:.3f}")
    for title, spoil in WRONG.items():
        wrong = [
            spoil(labelled_photo(face), random) for face in data.sample(data.spaced_faces(_WRONG_PICTURES))
        ]
        shares = {
            f"`{name}`": share([_converges(bench, name, shot) for shot in wrong]) for name in FITTER_NAMES
        }
        yield row(f"Converged on {title}, of {len(wrong)}", shares, "{:.0%}")


def _fits(bench: Bench, fitter: str, photos: Sequence[Shot]) -> tuple[np.ndarray, np.ndarray]:
    """(faces, 2) confidence and convergence of the good fits, and of the poor ones."""
    reports = [bench.track(repeated(photo), fitter=fitter).reports[-1] for photo in photos]
    run = Run(reports, [photo.truth for photo in photos])
    values = np.reshape(
        [(face.confidence, face.convergence.converged) for face in run.faces if face], (-1, 2)
    )
    good = run.errors[run.found] <= FAILURE_NME
    return values[good], values[~good]


def _converges(bench: Bench, fitter: str, shot: Shot) -> bool:
    return aomtrack.fit(shot.image, shot.truth[0], fitter=fitter, model=bench.model).convergence.converged
