"""Where to blur in each frame of a recording, and which spans a person should check."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Region
from aomtrack.outputs.blurring.discs import HEAD_RADIUS, Disc, blur_discs, head_discs, restore_discs
from aomtrack.results.index import DOUBTFUL, Index, pair_up
from aomtrack.results.people import People
from aomtrack.results.table import Results
from aomtrack.sources.base import Image

MARGIN = 1.0
"""Seconds for which a head is covered before it is found and after it is lost."""
LONGEST_GAP = 10.0
"""Seconds. A person who is missing for longer is taken to have left."""
LOST, UNSURE = "a face is not tracked, so its place is a guess", "this may be a face, or its fit is doubtful"

_GROWTH = 0.4  # Of its radius, in each second for which a head is not seen, up to one second.
_DOUBT_RADIUS = 1.2 * HEAD_RADIUS  # In rms, about the face's middle, as its pose is not known.
_FACE_RADIUS = 1.7  # In rms.
_PACE_SECONDS = 0.2  # Over which a head's last speed is taken.
_CHECK_GAP = 1.0  # Seconds. Spans to check that are closer are joined.
_DISC = np.dtype([("frame", "i4"), ("centre", "c8"), ("radius", "f4")])

Discs = NDArray[np.void]


class Check(NamedTuple):
    first: int
    last: int
    """Frames, from 0."""
    reason: str


def doubt_disc(region: Region) -> Disc:
    return region.centre, _DOUBT_RADIUS * region.radius


class Sightings:
    """Doubtful faces, joined into tracks so that each is held like a face."""

    def __init__(self, rate: float) -> None:
        self.tracks: list[list[tuple[int, complex, float]]] = []
        self._recent: list[list[tuple[int, complex, float]]] = []
        self._patience = LONGEST_GAP * rate

    def add(self, frame: int, regions: Sequence[Region]) -> None:
        self._recent = [track for track in self._recent if frame - track[-1][0] <= self._patience]
        for region in regions:
            unmatched = (each for each in self._recent if each[-1][0] < frame)
            near = (each for each in unmatched if abs(each[-1][1] - region.centre) < region.radius)
            if (track := next(near, None)) is None:
                self.tracks.append(track := [])
                self._recent.append(track)
            track.append((frame, *doubt_disc(region)))


class Cover:
    """Everyone but those in `clear`. A face that a correction deleted may be real, so it is covered too.

    If `people` may lack someone, `everyone` is the same recording tracked again with no limits.
    """

    def __init__(
        self,
        people: People,
        clear: Collection[int],
        sightings: Sightings,
        rate: float,
        everyone: Results | None = None,
    ) -> None:
        tracked, is_clear = people.tracks.faces, np.isin(people.faces["id"], list(clear))
        covered, spared = people.faces[~is_clear], people.faces[is_clear]
        deleted = tracked[~np.isin(tracked["origin"], people.faces["origin"])]
        heads = [*_heads_by_id(covered), *_heads_by_id(deleted)]
        if everyone is not None:
            heads += _heads_by_id(_without(everyone.faces, spared))
        doubts = [np.array(track, _DISC) for track in sightings.tracks]
        guesses = _joined([each for track in heads for each in _guesses(track, rate)])
        doubts += [each for track in doubts for each in _guesses(track, rate)]
        self._heads, self._guesses = _ByFrame(_joined(heads)), _ByFrame(_joined([guesses, *doubts]))
        self._spared = _ByFrame(_discs(spared["frame"], spared["middle"], _FACE_RADIUS * spared["radius"]))
        unsure = np.r_[_joined(doubts)["frame"], covered["frame"][covered["confidence"] < DOUBTFUL]]
        count = (people.results if everyone is None else everyone).frame_count
        self.checks = sorted(
            [*_checks(guesses["frame"], count, rate, LOST), *_checks(unsure, count, rate, UNSURE)]
        )

    def applied(self, image: Image, frame: int) -> Image:
        """A guess spares the face of someone who is left clear. A head that is tracked is covered in full."""
        blurred = image.copy()
        if guesses := self._guesses.at(frame):
            blur_discs(blurred, guesses)
            restore_discs(blurred, image, self._spared.at(frame))
        blur_discs(blurred, self._heads.at(frame))
        return blurred


class _ByFrame:
    def __init__(self, discs: Discs) -> None:
        self._discs = discs[np.argsort(discs["frame"], kind="stable")]
        self._frames = self._discs["frame"].astype(np.int64)

    def at(self, frame: int) -> list[Disc]:
        return self._discs[slice(*self._frames.searchsorted([frame, frame + 1]))][
            ["centre", "radius"]
        ].tolist()


def _discs(frames: NDArray[np.integer], centres: NDArray | complex, radii: NDArray) -> Discs:
    discs = np.empty(len(frames), _DISC)
    discs["frame"], discs["centre"], discs["radius"] = frames, centres, radii
    return discs


def _joined(parts: Sequence[Discs]) -> Discs:
    return np.concatenate([np.empty(0, _DISC), *parts])


def _without(faces: Index, others: Index) -> Index:
    """The `faces` that are not also among `others`, which have ids of their own. Both are in frame order."""
    kept, frames = np.ones(len(faces), bool), np.unique(others["frame"])
    bounds = [each["frame"].searchsorted([frames, frames + 1]).T for each in (faces, others)]
    for (start, stop), theirs in zip(*bounds, strict=True):
        for place in pair_up(faces[start:stop], others["middle"][slice(*theirs)]):
            kept[start + place] = False
    return faces[kept]


def _heads_by_id(faces: Index) -> list[Discs]:
    faces = faces[np.argsort(faces["id"], kind="stable")]
    discs = _discs(faces["frame"], *head_discs(faces["middle"], faces["radius"], faces["angles"]))
    return np.split(discs, np.flatnonzero(np.diff(faces["id"])) + 1) if len(faces) else []


def _guesses(track: Discs, rate: float) -> Iterator[Discs]:
    """Where a head may be while it is not seen."""
    runs, reach = np.split(track, np.flatnonzero(np.diff(track["frame"]) > 1) + 1), math.ceil(MARGIN * rate)
    yield _beyond(runs[0][::-1], -reach, rate)
    yield _beyond(runs[-1], reach, rate)
    for before, after in pairwise(runs):
        ends = np.array([before[-1], after[0]])
        frames = np.arange(ends["frame"][0] + 1, ends["frame"][1])
        if len(frames) <= LONGEST_GAP * rate:
            centres, radii = (np.interp(frames, ends["frame"], ends[key]) for key in ("centre", "radius"))
            yield _discs(
                frames, centres, _grown(radii, abs(frames[:, None] - ends["frame"]).min(axis=1) / rate)
            )
        yield _beyond(before, min(reach, len(frames)), rate)
        yield _beyond(after[::-1], -min(reach, len(frames)), rate)


def _beyond(run: Discs, count: int, rate: float) -> Discs:
    """For `count` frames on, or back if it is negative: the head stays, or goes on as it went."""
    recent, steps = run[-math.ceil(_PACE_SECONDS * rate) - 1 :], np.arange(1, abs(count) + 1)
    frame, centre, radius = run[-1].tolist()
    frames, radii = frame + np.sign(count) * steps, _grown(radius, steps / rate)
    moves = steps * (centre - recent["centre"][0]) / max(len(recent) - 1, 1)
    return _joined(
        [_discs(frames, centre, radii), _discs(frames, centre + moves, radii)[abs(moves) > radii - radius]]
    )


def _grown(radii: NDArray, seconds_unseen: NDArray) -> NDArray:
    return radii * (1 + _GROWTH * np.minimum(seconds_unseen, 1))


def _checks(frames: NDArray[np.integer], count: int, rate: float, reason: str) -> list[Check]:
    frames = np.unique(frames[(frames >= 0) & (frames < count)])
    parts = np.split(frames, np.flatnonzero(np.diff(frames) > _CHECK_GAP * rate) + 1)
    return [Check(int(part[0]), int(part[-1]), reason) for part in parts if len(part)]
