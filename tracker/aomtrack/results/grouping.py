"""Grouping tracklets into people, from the odds that pairs of them are one person."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pair = tuple[int, int]


class Evidence(NamedTuple):
    scores: dict[Pair, float]
    """The log odds that two tracklets are one person."""
    compared: set[int]
    """The tracklets that have looks. Two of them with no score are surely two people."""
    ids: dict[int, set[int]]
    """Those that the tracker gave to each tracklet."""


class _Person:
    """Some tracklets, with running totals, so that weighing a join does not look at each of them."""

    def __init__(self, tracklet: int, has_looks: bool) -> None:
        self.tracklets, self.with_looks = [tracklet], int(has_looks)
        self.scored = Counter[_Person]()
        """For each other person, how many pairs of their tracklets have a score."""
        self.met: set[_Person] = set()
        """Those who share a frame with this one."""

    def is_unlike(self, other: "_Person") -> bool:
        """Whether most pairs of their tracklets are surely two people."""
        return 2 * self.scored[other] < self.with_looks * other.with_looks

    def take_in(self, other: "_Person") -> None:
        self.tracklets += other.tracklets
        self.with_looks += other.with_looks
        for third, count in other.scored.items():
            del third.scored[other]
            if third is not self:
                self.scored[third] = third.scored[self] = self.scored[third] + count
        for third in other.met:
            third.met.remove(other)
            third.met.add(self)
        self.met |= other.met


def group(
    frames: NDArray[np.integer], tracklets: NDArray[np.integer], evidence: Evidence
) -> NDArray[np.intp]:
    """For each face, its person's number. They count from 0 as they first appear.

    The likeliest pairs join first. A pair needs odds of n to 1 if there are n others whom it could be. Those
    who share a frame never join.
    """
    order = np.argsort(tracklets, kind="stable")
    numbers, bounds = np.unique(tracklets[order], return_index=True)
    frames_of = dict(zip(numbers.tolist(), np.split(frames[order], bounds[1:]), strict=False))
    person_of = {each: _Person(each, each in evidence.compared) for each in frames_of}
    for first, second in _sharing_a_frame(frames, tracklets):
        person_of[first].met.add(person_of[second])
        person_of[second].met.add(person_of[first])
    scores = {pair: score for pair, score in evidence.scores.items() if len(person_of.keys() & pair) == 2}
    for first, second in scores:
        person_of[first].scored[person_of[second]] = person_of[second].scored[person_of[first]] = 1
    rivals = _rivals(frames_of, evidence.ids)
    for first, second in sorted(scores, key=scores.__getitem__, reverse=True):
        one, other = person_of[first], person_of[second]
        if one is other or other in one.met:
            continue
        is_likely = scores[first, second] > math.log(max(min(rivals[first], rivals[second]), 1))
        tracker_agrees = not evidence.ids[first].isdisjoint(evidence.ids[second])
        if is_likely and (tracker_agrees or not one.is_unlike(other)):
            smaller, larger = sorted((one, other), key=lambda person: len(person.tracklets))
            larger.take_in(smaller)
            person_of |= dict.fromkeys(smaller.tracklets, larger)
    places: dict[_Person, int] = {}
    for each in sorted(frames_of, key=lambda each: frames_of[each].min()):
        places.setdefault(person_of[each], len(places))
    return np.array([places[person_of[each]] for each in frames_of], np.intp)[numbers.searchsorted(tracklets)]


def _sharing_a_frame(frames: NDArray[np.integer], tracklets: NDArray[np.integer]) -> set[Pair]:
    order = np.argsort(frames, kind="stable")
    frames, tracklets, pairs = frames[order], tracklets[order], set[Pair]()
    for step in range(1, np.bincount(frames).max(initial=0)):
        shared = np.flatnonzero(frames[step:] == frames[:-step])
        pairs.update(zip(map(int, tracklets[shared]), map(int, tracklets[shared + step]), strict=True))
    return pairs


def _rivals(frames_of: dict[int, NDArray[np.integer]], ids: dict[int, set[int]]) -> dict[int, int]:
    """For each tracklet, how many of the tracker's people are out of view for all of it."""
    firsts, lasts = (np.array([end(frames) for frames in frames_of.values()]) for end in (np.min, np.max))
    owners = np.array([min(ids[each]) for each in frames_of])
    everyone = len(np.unique(owners))
    return {
        each: everyone - len(np.unique(owners[(firsts <= last) & (lasts >= first)]))
        for each, first, last in zip(frames_of, firsts, lasts, strict=True)
    }
