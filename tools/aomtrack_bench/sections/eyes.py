"""Pupils, gaze and shut eyes.

The pupils are BioID's, labelled by hand, and the shut eyes are from Closed Eyes in the Wild. A face that is
not found counts against each share of pupils or shut eyes. Face Landmarker's flag is a blink over 0.5. The
studio rows are on the 33 people who were not trained on. No photos with measured gaze were available, nor any
of a turned head that is known to look at the lens: the last row's people face where they look, so it includes
the error of `pose`. FairFace's eyes have no labels, and a few are shut. The bowed heads are Pointing'04's, at
pans up to 30°.
"""

import contextlib
import csv
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects, label

from aomtrack.blendshapes import INDICES
from aomtrack.face import Face
from aomtrack.landmarks import LEFT_EYE
from aomtrack.signals import parts_seen
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import PEER, TRACKER, Bench, repeated
from aomtrack_bench.footage.studio import people
from aomtrack_bench.peers import Peers, Reading
from aomtrack_bench.runs import Shot
from aomtrack_bench.scores import share
from aomtrack_bench.sections.clips import BEARD
from aomtrack_bench.table import Row, row

PUPIL_TOLERANCE = 0.05
FRONT, THREE_QUARTERS = ("front",), ("left_3quarter", "right_3quarter")

_BLINKS = [INDICES["eyeBlinkLeft"], INDICES["eyeBlinkRight"]]
_PEER_SHUT = 0.5
_SHUT_CLIPS = {"long_closure.mp4": 2.1, "starts_shut.mp4": 0.0}  # The time from which the eyes are shut.
_BLINKER = "franck_talking.mp4"
_FINGERS = slice(23, 38)  # The frames of fingers_over_mouth.mp4 in which the mouth is hidden.

_Reader = Callable[[Shot], Reading | None] | None


def rows(bench: Bench) -> Iterator[Row]:
    with started_peers(bench) as peers:
        read = peers.reader(video=False) if peers else None
        yield _pupils(bench, read)
        shut = bench.data.sample(sorted((bench.data.folder / "eyes/shut/test").glob("*.jpg")))
        yield _flagged(bench, read, "Photos of shut eyes: both flagged", shut, all)
        photos = studio_photos(bench, ("neutral", "smiling"), FRONT + THREE_QUARTERS)
        yield _flagged(bench, read, "Studio photos, half of them smiling: either eye flagged", photos, any)
        bowed = bench.data.sample(sorted((bench.data.folder / "sweeps").glob("*_tilt-30_pan?[013]?.jpg")))
        yield _flagged(bench, read, "Heads bowed by 30°: either eye flagged", bowed, any)
        yield _groups(bench, read)
    for name, start in _SHUT_CLIPS.items():
        run = bench.track(bench.data.clip(name, "hard"))
        reports = [report for report, time in zip(run.reports, run.times, strict=True) if time >= start]
        flagged = share([bool(report.faces) and all(report.faces[0].eyes_closed) for report in reports])
        yield row(f"{name}: shut frames flagged", {TRACKER: flagged}, "{:.1%}")
    yield from _open_clip_rows(bench)
    yield _true_blinks(bench)
    yield from _covered_rows(bench)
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


def _pupils(bench: Bench, read: _Reader) -> Row:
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

    def within(faces: Sequence[Face | Reading | None]) -> float:
        pupils = np.array([face.pupils if face else np.full((2, 2), np.nan) for face in faces])
        errors = np.linalg.norm(pupils - truths, axis=2).max(axis=1)
        return np.mean(errors <= PUPIL_TOLERANCE * np.linalg.norm(truths[:, 0] - truths[:, 1], axis=1))

    title = f"The worse pupil is within {PUPIL_TOLERANCE:.0%} of the distance between them"
    return row(title, {name: within(faces) for name, faces in found.items()}, "{:.1%}")


def _flagged(
    bench: Bench,
    read: _Reader,
    title: str,
    paths: Sequence[Path],
    eyes: Callable[[Iterable[bool]], bool],
) -> Row:
    return row(
        title, {name: share(each) for name, each in _flags(bench, read, paths, eyes).items()}, "{:.1%}"
    )


def _flags(
    bench: Bench,
    read: _Reader,
    paths: Sequence[Path],
    eyes: Callable[[Iterable[bool]], bool],
) -> dict[str, NDArray[np.bool_]]:
    flags = {TRACKER: [face is not None and eyes(face.eyes_closed) for face in settled_faces(bench, paths)]}
    if read:
        readings = (read(Shot(read_image(path), 0)) for path in paths)
        flags[PEER] = [each is not None and eyes(each.weights[_BLINKS] > _PEER_SHUT) for each in readings]
    return {name: np.array(each) for name, each in flags.items()}


def _groups(bench: Bench, read: _Reader) -> Row:
    """FairFace has no labels of eyes, and a few of its faces do have them shut."""
    folder = bench.data.folder / "diverse" / "test"
    with (folder / "groups.csv").open(newline="") as file:
        listed = bench.data.sample(list(csv.DictReader(file)))
    groups = np.array([each["group"] for each in listed])
    cells = {}
    for name, flags in _flags(bench, read, [folder / each["file"] for each in listed], any).items():
        shares = [share(flags[groups == group]) for group in np.unique(groups)]
        cells[name] = f"{share(flags):.1%} ({min(shares):.0%} to {max(shares):.0%})"
    return Row("FairFace: either eye flagged (least and most in a group)", cells)


def _open_clip_rows(bench: Bench) -> Iterator[Row]:
    glance = bench.track(bench.data.clip("glance_down.mp4", "hard")).reports
    pair = bench.track(bench.data.clip(BEARD)).reports
    for title, faces in (
        ("glance_down.mp4", [face for report in glance for face in report.faces]),
        (
            f"The child in {BEARD}",
            [min(each.faces, key=lambda face: face.box) for each in pair if each.faces[1:]],
        ),
    ):
        flagged = share([any(face.eyes_closed) for face in faces])
        yield row(f"{title}: frames with either eye flagged", {TRACKER: flagged}, "{:.1%}")


def _true_blinks(bench: Bench) -> Row:
    reports = bench.follow_clip(_BLINKER)[TRACKER].reports
    shut = np.array([any(any(face.eyes_closed) for face in report.faces) for report in reports])
    with np.load((bench.data.folder / "clips" / _BLINKER).with_suffix(".blinks.npz")) as labels:
        blinks = [slice(max(first - 1, 0), last + 2) for first, last in labels["blinks"] if last < len(shut)]
    blinking = np.zeros_like(shut)
    for blink in blinks:
        blinking[blink] = True
    found = sum(shut[blink].any() for blink in blinks)
    false = sum(not blinking[closure].any() for closure in find_objects(label(shut)[0]))
    return Row(f"{_BLINKER}: true blinks found", {TRACKER: f"{found} of {len(blinks)}, and {false} false"})


def _covered_rows(bench: Bench) -> Iterator[Row]:
    def seen(faces: Iterable[Face | None]) -> NDArray[np.bool_]:
        return np.array([parts_seen(face.visibility) if face else (False,) * 3 for face in faces])

    clear = seen(settled_faces(bench, studio_photos(bench, ("neutral", "smiling"), FRONT)))
    yield row(
        "Studio photos from the front: both eyes and the mouth read", {TRACKER: share(clear.all(1))}, "{:.1%}"
    )
    patched = seen(_with_eye_patch(bench, path) for path in studio_photos(bench, ("neutral",), FRONT))
    yield row(
        "· with a black patch drawn on one eye: that eye read", {TRACKER: share(patched[:, 0])}, "{:.0%}"
    )
    glasses = seen(settled_faces(bench, [bench.data.folder / "hard" / "sunglasses.png"]))
    yield row("sunglasses.png: eyes read, of 2", {TRACKER: glasses[0, :2].sum()}, "{}")
    reports = bench.track(bench.data.clip("fingers_over_mouth.mp4", "hard")).reports[_FINGERS]
    mouths = seen(next(iter(report.faces), None) for report in reports)[:, 2]
    yield row(
        "fingers_over_mouth.mp4: frames with the covered mouth read", {TRACKER: share(mouths)}, "{:.0%}"
    )


def _with_eye_patch(bench: Bench, path: Path) -> Face | None:
    image, (clear,) = read_image(path).copy(), settled_faces(bench, [path])
    assert clear
    span = math.dist(*clear.points[[36, 45]])
    outline = clear.points[LEFT_EYE].mean(axis=0).tolist(), (0.54 * span, 0.4 * span), 0
    cv2.ellipse(image, outline, (20, 20, 20), -1)
    return next(iter(bench.track(repeated(Shot(image, 0))).reports[-1].faces), None)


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
