"""Spreading the search for newcomers over time: large faces often, and small ones a tile at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import (
    FACE_WIDTH,
    Proposal,
    Proposer,
    Region,
    Tile,
    between_octaves,
    distant_tiles,
    ranked_proposals,
    search_levels,
)
from aomtrack.tracking.changes import Changes

LIVE_PACE, THOROUGH_PACE, EMPTY_PACE = 1, 2, 5
"""With a face held; the same in a file; and with none. Only the first skips what has not changed."""

_QUICK_SWEEP, _SLOW_SWEEP = 0.4, 1.5  # Seconds in which a level is searched whole. The finest is slow.
_AREA_RATE = 205  # `Tile.area` in a second, past which a large level slows down.
_ZOOMS = 3  # In a hurry, so many sweeps in turn see a face at sizes that are evenly spread over an octave.


class _Level:
    """The tiles for one octave of sizes, which take turns."""

    def __init__(self, tiles: Sequence[Tile], is_finest: bool) -> None:
        self.tiles, self._turn = tiles, 0.0
        self._whole = sum(tile.area for tile in tiles) / _AREA_RATE
        self._usual = _SLOW_SWEEP if is_finest else min(max(self._whole, _QUICK_SWEEP), _SLOW_SWEEP)

    def due(self, seconds: float, pace: int) -> list[Tile]:
        period = min(max(self._usual / pace, self._whole / EMPTY_PACE), self._usual)
        first, self._turn = int(self._turn), self._turn + len(self.tiles) * min(seconds / period, 1)
        due = []
        for turn in range(first, int(self._turn)):
            sweep, index = divmod(turn, len(self.tiles))
            octaves = (sweep % _ZOOMS - 1) / _ZOOMS if pace > LIVE_PACE else 0
            due.append(self.tiles[index]._replace(face=self.tiles[index].face * 2**octaves))
        return due


class Search:
    """For one size of frame. With `distant`, a small frame is searched an octave under `min_face` too."""

    def __init__(self, height: int, width: int, min_face: float, *, distant: bool) -> None:
        levels = search_levels(height, width, min_face)
        self._levels = [_Level(tiles, tiles is levels[0]) for tiles in levels]
        self._distant = _Level(distant_tiles(height, width, min_face) if distant else (), is_finest=True)
        self._least_radius, self._idle_for, self.changes = min_face / FACE_WIDTH, 0.0, Changes()

    def is_due(self, seconds: float, pace: int) -> bool:
        """Let this much time pass. Live, tiles wait for each other, since waking the detector is costly."""
        self._idle_for += seconds
        return pace > LIVE_PACE or self._idle_for >= _QUICK_SWEEP

    def everywhere(self, proposer: Proposer, frame: NDArray[np.uint8]) -> list[Proposal]:
        tiles = [tile for level in self._levels for tile in level.tiles]
        return ranked_proposals(proposer, frame, tiles + between_octaves(tiles, 1 / 2))

    def far_away(
        self, proposer: Proposer, frame: NDArray[np.uint8], taken: Sequence[Region]
    ) -> list[Proposal]:
        return ranked_proposals(proposer, frame, self._distant.tiles if self._wants_distant(taken) else ())

    def next_tiles(
        self, proposer: Proposer, frame: NDArray[np.uint8], pace: int, taken: Sequence[Region]
    ) -> list[Proposal]:
        """The proposals in the tiles whose turn has come, once `is_due`."""
        seconds, self._idle_for = self._idle_for, 0.0
        # Distant faces are at the detector's limit, and the noise gives each try a new chance of them.
        distant = self._distant.due(seconds, pace) if self._wants_distant(taken) else []
        proposals = ranked_proposals(proposer, frame, distant)
        for tile in (tile for level in self._levels for tile in level.due(seconds, pace)):
            part = self.changes.part_of(tile, frame, taken) if pace == LIVE_PACE else tile
            for proposal in proposer.propose(frame, part) if part else ():
                proposals.append(proposal)
                if proposal.bonus > 0 and not any(map(proposal.region.overlaps, taken)):
                    self.changes.forget(tile)  # If it is no face yet, it deserves another try.
        return proposals

    def _wants_distant(self, taken: Sequence[Region]) -> bool:
        return all(region.radius < self._least_radius for region in taken)
