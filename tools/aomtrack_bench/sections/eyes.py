"""Pupils, gaze and shut eyes."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aomtrack.blendshapes import INDICES
from aomtrack.face import Face
from aomtrack.sources.images import read_image
from aomtrack_bench.bench import PEER, TRACKER, Bench, repeated
from aomtrack_bench.footage.studio import people
from aomtrack_bench.peers import Peers, Reading
from aomtrack_bench.runs import Shot
from aomtrack_bench.sections.clips import BLINKING
from aomtrack_bench.table import Row, row

PUPIL_TOLERANCE = 0.05
FRONT, THREE_QUARTERS = ("front",), ("left_3quarter", "right_3quarter")

_BLINKS = [INDICES["eyeBlinkLeft"], INDICES["eyeBlinkRight"]]
_PEER_SHUT = 0.5
_SHUT_CLIPS = {"long_closure.mp4": 2.1, "starts_shut.mp4": 0.0}  # The time from which the eyes are shut.
_OPEN_FRAMES = {"franck_talking.mp4": (66, 76, 1891, 1906), BLINKING: (121, 483)}


def rows(bench: Bench) -> Iterator[Row]:
    with started_peers(bench) as peers:
        read = peers.reader(video=False) if peers else None
        yield _pupils(bench, read)
        shut = bench.data.sample(sorted((bench.data.folder / "eyes/shut/test").glob("*.jpg")))
        yield _flagged(bench, read, "Photos of shut eyes: both flagged", shut, all)
        photos = studio_photos(bench, ("neutral", "smiling"), FRONT + THREE_QUARTERS)
        yield _flagged(bench, read, "Studio photos, half of them smiling: either eye flagged", photos, any)
    for name, start in _SHUT_CLIPS.items():
        run = bench.track(bench.data.clip(name, "hard"))
        reports = [report for report, time in zip(run.reports, run.times, strict=True) if time >= start]
        share = np.mean([bool(report.faces) and all(report.faces[0].eyes_closed) for report in reports])
        yield row(f"{name}: shut frames flagged", {TRACKER: float(share)}, "{:.1%}")
    runs = {name: bench.track(bench.data.clip(name)).reports for name in _OPEN_FRAMES}
    hard = [
        report for name, each in runs.items() for at, report in enumerate(each) if at in _OPEN_FRAMES[name]
    ]
    flagged = sum(any(face.eyes_closed) for report in hard for face in report.faces)
    yield row(f"Smiles and downward glances: of {len(hard)} frames, flagged", {TRACKER: flagged}, "{}")
    for title, views, wanted in (
        ("Gaze of people who look at the lens: median error", FRONT, _towards_the_lens),
        ("Three-quarter views, looking ahead: median from the head's axis", THREE_QUARTERS, _ahead),
    ):
        faces = settled_faces(bench, studio_photos(bench, ("neutral", "smiling"), views))
        yield row(
            title, {TRACKER: float(np.median([_gaze_error(face, wanted) for face in faces]))}, "{:.1f}°"
        )


def started_peers(bench: Bench) -> contextlib.AbstractContextManager[Peers | None]:
    return contextlib.closing(bench.start_peers()) if bench.peer_environment else contextlib.nullcontext()


def studio_photos(bench: Bench, expressions: Sequence[str], views: Sequence[str]) -> list[Path]:
    """Of the people who were not trained on."""
    return [
        person.front.with_name(person.front.name.replace("neutral_front", f"{expression}_{view}"))
        for person in people(bench.data)
        for expression in expressions
        for view in views
    ]


def settled_faces(bench: Bench, paths: Iterable[Path]) -> list[Face | None]:
    """The primary face that a new tracker ends with on each photo."""
    runs = (bench.track(repeated(Shot(read_image(path), 0))) for path in paths)
    return [next(iter(run.reports[-1].faces), None) for run in runs]


def _pupils(bench: Bench, read: Callable[[Shot], Reading | None] | None) -> Row:
    folder = bench.data.folder / "eyes" / "pupils"
    with np.load(folder / "labels.npz") as labels:
        paths, truths = (
            bench.data.sample([folder / f"{name}.jpg" for name in labels["names"]]),
            labels["pupils"],
        )
    truths = np.array(bench.data.sample(list(truths)))
    found: dict[str, Sequence[Face | Reading | None]] = {TRACKER: settled_faces(bench, paths)}
    if read:
        found[PEER] = [read(Shot(read_image(path), 0)) for path in paths]

    def share(faces: Sequence[Face | Reading | None]) -> float:
        pupils = np.array([face.pupils if face else np.full((2, 2), np.nan) for face in faces])
        errors = np.linalg.norm(pupils - truths, axis=2).max(axis=1)
        return np.mean(errors <= PUPIL_TOLERANCE * np.linalg.norm(truths[:, 0] - truths[:, 1], axis=1))

    title = f"The worse pupil is within {PUPIL_TOLERANCE:.0%} of the distance between them"
    return row(title, {name: share(faces) for name, faces in found.items()}, "{:.1%}")


def _flagged(
    bench: Bench,
    read: Callable[[Shot], Reading | None] | None,
    title: str,
    paths: Sequence[Path],
    eyes: Callable[[Iterable[bool]], bool],
) -> Row:
    flags = {TRACKER: [face is not None and eyes(face.eyes_closed) for face in settled_faces(bench, paths)]}
    if read:
        readings = (read(Shot(read_image(path), 0)) for path in paths)
        flags[PEER] = [each is not None and eyes(each.weights[_BLINKS] > _PEER_SHUT) for each in readings]
    return row(title, {name: float(np.mean(each)) for name, each in flags.items()}, "{:.1%}")


def _towards_the_lens(face: Face) -> NDArray[np.float64]:
    focal, *centre = face.camera
    return -np.r_[face.points[[39, 42]].mean(axis=0) - centre, focal]


def _ahead(face: Face) -> NDArray[np.float64]:
    return -face.pose.rotation[:, 2]


def _gaze_error(face: Face | None, wanted: Callable[[Face], NDArray[np.float64]]) -> float:
    """In degrees. A face with no gaze counts as the worst."""
    if face is None or math.isnan(face.gaze.angles[0]):
        return 180.0
    found, truth = np.nansum(face.gaze.vectors, axis=0), wanted(face)
    return math.degrees(math.atan2(np.linalg.norm(np.cross(found, truth)), found @ truth))
