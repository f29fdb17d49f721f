"""Grouping tracklets into people, from the odds that pairs of them are one person."""

import itertools
import math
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

    def denies(self, one: list[int], other: list[int]) -> bool:
        """Whether most pairs between two groups are surely two people."""
        pairs = list(itertools.product(self.compared.intersection(one), self.compared.intersection(other)))
        return 2 * sum(pair in self.scores or pair[::-1] in self.scores for pair in pairs) < len(pairs)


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
    person_of, members = {each: each for each in frames_of}, {each: [each] for each in frames_of}
    rivals = _rivals(frames_of, evidence.ids)
    likely = [
        (first, second)
        for (first, second), score in evidence.scores.items()
        if first in rivals
        and second in rivals
        and score > math.log(max(min(rivals[first], rivals[second]), 1))
    ]
    for first, second in sorted(likely, key=lambda pair: -evidence.scores[pair]):
        one, other = person_of[first], person_of[second]
        is_news = evidence.ids[first].isdisjoint(evidence.ids[second])
        if one == other or (is_news and evidence.denies(members[one], members[other])):
            continue
        if not np.isin(frames_of[other], frames_of[one]).any():
            frames_of[one] = np.concatenate([frames_of[one], frames_of.pop(other)])
            person_of |= dict.fromkeys(members[other], one)
            members[one] += members.pop(other)
    by_arrival = sorted(members, key=lambda person: (frames_of[person].min(), min(members[person])))
    places = {person: place for place, person in enumerate(by_arrival)}
    return np.array([places[person_of[each]] for each in numbers.tolist()], np.intp)[
        numbers.searchsorted(tracklets)
    ]


def _rivals(frames_of: dict[int, NDArray[np.integer]], ids: dict[int, set[int]]) -> dict[int, int]:
    """For each tracklet, how many of the tracker's people are out of view for all of it."""
    firsts, lasts = (np.array([end(frames) for frames in frames_of.values()]) for end in (np.min, np.max))
    owners = np.array([min(ids[each]) for each in frames_of])
    everyone = len(np.unique(owners))
    return {
        each: everyone - len(np.unique(owners[(firsts <= last) & (lasts >= first)]))
        for each, first, last in zip(frames_of, firsts, lasts, strict=True)
    }
