"""What every section is given: the settings, the data and the contenders."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import aomtrack
from aomtrack.landmarks import POINT_COUNT
from aomtrack.sources import open_source
from aomtrack.training.labels import LabelledFace, read_faces
from aomtrack_bench.footage.scene import Sprite, portrait
from aomtrack_bench.peers import Peers, install
from aomtrack_bench.runs import NO_FACES, Contender, Report, Run, Shot, race
from aomtrack_bench.table import Row, Target

OURS, PEER = "aomtrack", "refined MediaPipe"
Race = dict[str, Run]

_PORTRAITS, _QUICK_PORTRAITS = 40, 10
_QUICK_CLIP_FRAMES = 360


@dataclass
class Bench:
    data: Path
    faces: Path | None
    """Labelled faces to use in place of the test sets."""
    peers_folder: Path | None
    quick: bool
    clock: Callable[[], float]
    settings: dict[str, Any]
    """For every `Tracker`: the model, and whatever else differs from the defaults."""
    _clip_races: dict[tuple[str, int], Race] = field(default_factory=dict)

    @cached_property
    def peers(self) -> Peers | None:
        if self.peers_folder is None:
            return None
        mesh_map = np.load(self.data / "peers" / "mediapipe_to_68.npy")
        return Peers(install(self.peers_folder), mesh_map, self.clock)

    def close(self) -> None:
        if peers := vars(self).get("peers"):
            peers.close()

    @cached_property
    def face_sets(self) -> dict[str, list[LabelledFace]]:
        if self.faces:
            return {"given": read_faces(self.faces)}
        test = self.data / "faces" / "test"
        return {
            "common": read_faces(test / "helen") + read_faces(test / "lfpw"),
            "challenging": read_faces(test / "ibug"),
        }

    @cached_property
    def portraits(self) -> list[Sprite]:
        """Heads cut from evenly spaced photos of the first set, with no choosing."""
        faces = next(iter(self.face_sets.values()))
        count = min(_QUICK_PORTRAITS if self.quick else _PORTRAITS, len(faces))
        return [portrait(faces[index * len(faces) // count]) for index in range(count)]

    @property
    def portrait_pairs(self) -> list[tuple[Sprite, Sprite]]:
        return list(itertools.pairwise([*self.portraits, self.portraits[0]]))

    def clip(self, name: str) -> Iterator[Shot]:
        """A clip's frames, with its reference track as their truth."""
        path = self.data / "clips" / name
        reference = path.with_suffix(".reference.npz")
        truths = (
            np.load(reference)["points"].astype(float) if reference.exists() else itertools.repeat(NO_FACES)
        )
        with open_source(path, threads=1) as source:
            frames = itertools.islice(source, _QUICK_CLIP_FRAMES if self.quick else None)
            for frame, truth in zip(frames, truths, strict=False):
                yield Shot(frame.image, frame.timestamp, truth)

    def tracker(self, *, afresh: bool = False, **settings: Any) -> Contender:
        """Our side. With `afresh` it forgets each frame, so that every frame is a full search."""
        tracker = aomtrack.Tracker(**{"max_faces": 1, **self.settings, **settings})

        def update(shot: Shot) -> Report:
            if afresh:
                tracker.reset()
            started = self.clock()
            faces = tracker.update(shot.image, shot.time)
            seconds = self.clock() - started
            points = np.reshape([face.points for face in faces], (-1, POINT_COUNT, 2))
            return Report(seconds, points, [face.id for face in faces])

        return lambda shots: [update(shot) for shot in shots]

    def follow(self, shots: Iterable[Shot], max_faces: int = 1) -> Race:
        """Track `shots` from a fresh start, beside refined MediaPipe if the peers are on."""
        contenders = {OURS: self.tracker(max_faces=max_faces)}
        if self.peers:
            contenders[PEER] = self.peers.mediapipe(max_faces=max_faces)
        return race(shots, contenders)

    def follow_clip(self, name: str, max_faces: int = 1) -> Race:
        if (name, max_faces) not in self._clip_races:
            self._clip_races[name, max_faces] = self.follow(self.clip(name), max_faces)
        return self._clip_races[name, max_faces]


def compare(
    measure: str,
    races: Sequence[Race],
    figure: Callable[[list[Run]], float],
    form: str,
    target: Target | None = None,
    *,
    note: str = "",
    detail: bool = False,
) -> Row:
    """A row with one figure, taken in the same way from our runs and from the peer's."""
    figures = {name: figure([each[name] for each in races]) for name in races[0]}
    return Row(measure, figures[OURS], form, target, figures.get(PEER), note, detail)
