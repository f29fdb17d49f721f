"""What every section is given: the data, the settings, and ways to run us beside the peer."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import aomtrack
from aomtrack.model.model import Model
from aomtrack_bench.data import Data
from aomtrack_bench.footage.scene import FRAME_RATE
from aomtrack_bench.overlays import save_sheet
from aomtrack_bench.peer_cache import PeerCache
from aomtrack_bench.peers import Peers
from aomtrack_bench.runs import Contender, Race, Report, Run, Shot, race
from aomtrack_bench.table import Row, row

TRACKER, FIND_FACES, PEER = "`Tracker`", "`find_faces`", "Face Landmarker"
UPDATES_ON_A_PHOTO = 6
PEER_FACES_IN_A_PHOTO = 4
"""Some photos show other people too."""

Footage = Callable[..., Iterable[Shot]]
"""It gives the same frames each time that it is called with the same arguments."""


@dataclass
class Bench:
    data: Data
    model: Model
    fitter: str = "cascade"
    peer_environment: Path | None = None
    """None leaves the peers out."""
    peer_results: Path = Path()
    pictures: Path | None = None
    """A folder for overlays and curves."""
    _clips: dict[str, Race] = field(default_factory=dict)
    _drawn: set[str] = field(default_factory=set)

    def new_tracker(self, **settings: Any) -> "aomtrack.Tracker":
        return aomtrack.Tracker(**{"model": self.model, "fitter": self.fitter, **settings})

    def tracker(self, *, read: Sequence[str] = (), **settings: Any) -> Contender:
        """A new `Tracker`, with default settings but for those given. Reading `read` is timed too."""
        tracker = self.new_tracker(**settings)

        def update(shot: Shot) -> list[aomtrack.Face]:
            faces = tracker.update(shot.image, shot.time)
            for face in faces:
                for name in read:
                    getattr(face, name)
            return faces

        return _timed(update)

    def finder(self, **settings: Any) -> Contender:
        settings = {"model": self.model, "fitter": self.fitter, **settings}
        return _timed(lambda shot: aomtrack.find_faces(shot.image, **settings))

    def start_peers(self) -> Peers:
        assert self.peer_environment
        return Peers(self.peer_environment, self.data.folder / "peers")

    def track(self, shots: Iterable[Shot], **settings: Any) -> Run:
        """Our side alone, from a fresh start."""
        return race(shots, {TRACKER: self.tracker(**settings)}, turn=1)[TRACKER]

    def follow(self, footage: Footage, *arguments: Any, peer_faces: int | None = 1, **settings: Any) -> Race:
        """Track `footage(*arguments)` beside Face Landmarker set to `peer_faces`, or with None alone."""
        if self.peer_environment is None or peer_faces is None:
            runs = {TRACKER: self.track(footage(*arguments), **settings)}
        else:
            entry = self._cache.entry(peer_faces)
            ours = self.track(entry.hashing(footage(*arguments)), **settings)
            if (reports := entry.load()) is None:
                peer = self._peers.landmarker(peer_faces)
                reports = race(footage(*arguments), {PEER: peer}, turn=UPDATES_ON_A_PHOTO)[PEER].reports
                entry.save(reports)
            runs = {TRACKER: ours, PEER: Run(reports, ours.truths, ours.times)}
        name = "-".join([footage.__name__.strip("_"), *(each for each in arguments if isinstance(each, str))])
        if self.pictures and name not in self._drawn:
            self._drawn.add(name)
            save_sheet(self.pictures / f"{name}.png", footage(*arguments), runs[TRACKER])
        return runs

    def alone(self, footage: Footage, *arguments: Any, **settings: Any) -> Run:
        return self.follow(footage, *arguments, peer_faces=None, **settings)[TRACKER]

    def follow_clip(self, name: str, peer_faces: int = 1) -> Race:
        """Several sections read the same clips, so the results are kept."""
        if name not in self._clips:
            self._clips[name] = self.follow(self.data.clip, name, peer_faces=peer_faces)
        return self._clips[name]

    def look(self, photos: Iterable[Shot], peer_faces: int | None = PEER_FACES_IN_A_PHOTO) -> Race:
        """One report for each photo: that of `find_faces`, and each tracker's last after a fresh start."""
        runs, find = {TRACKER: Run(), FIND_FACES: Run()}, self.finder()
        for photo in photos:
            tracked = self.follow(repeated, photo, peer_faces=peer_faces)
            reports = {name: run.reports[-1] for name, run in tracked.items()} | {
                FIND_FACES: find([photo])[0]
            }
            for name, report in reports.items():
                run = runs.setdefault(name, Run())
                run.reports.append(report)
                run.truths.append(photo.truth)
        return runs

    def close(self) -> None:
        if peers := vars(self).pop("_peers", None):
            peers.close()

    @cached_property
    def _peers(self) -> Peers:
        return self.start_peers()

    @cached_property
    def _cache(self) -> PeerCache:
        return PeerCache(self.peer_results, self.data.folder / "peers")


def repeated(photo: Shot) -> Iterator[Shot]:
    return (photo._replace(time=frame / FRAME_RATE) for frame in range(UPDATES_ON_A_PHOTO))


def compare(measure: str, races: Sequence[Race], figure: Callable[[list[Run]], float], form: str) -> Row:
    """A row with one figure, taken in the same way from each contender's runs."""
    return row(measure, {name: figure([each[name] for each in races]) for name in races[0]}, form)


def _timed(find: Callable[[Shot], Sequence["aomtrack.Face"]]) -> Contender:
    def report(shot: Shot) -> Report:
        started = time.perf_counter()
        faces = find(shot)
        return Report.of(faces, time.perf_counter() - started)

    return lambda shots: [report(shot) for shot in shots]
