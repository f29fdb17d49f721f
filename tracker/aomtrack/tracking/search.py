"""Spreading the search for newcomers over time: large faces often, and small ones a tile at a time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import (
    FACE_WIDTH,
    Region,
    Tile,
    between_octaves,
    distant_tiles,
    search_levels,
)
from aomtrack.tracking.changes import Changes
from aomtrack.tracking.track import Track

LIVE_PACE, THOROUGH_PACE, EMPTY_PACE = 1.0, 2.0, 5.0
"""With a face held; the same in a file; and with none. Only the first skips what has not changed."""

_QUICK_SWEEP, _SLOW_SWEEP = 0.4, 1.5  # Seconds in which a level is searched whole. The finest is slow.
_AREA_RATE = 205  # `Tile.area` in a second, past which a large level slows down,
_HURRIED_AREA_RATE = 1100  # and the same in a hurry.
_FULL = 0.4  # The pace when there is no room: a larger face must then wait a second anyway,
_TOO_SMALL = 0.1  # and a smaller one is only counted.
_ZOOMS = (1.0, 1.26, 0.8)  # A hurried search can afford to see a face at another size in each sweep.


def _suits(tile: Tile, region: Region) -> bool:
    """With room to spare, since a proposal's place and size are rough."""
    x, y, room = region.centre.real, region.centre.imag, tile.face
    inside = tile.left - room < x < tile.right + room and tile.top - room < y < tile.bottom + room
    return inside and 0.7 < region.radius * FACE_WIDTH / tile.face < 2.8


class Search:
    """The sweep of one size of frame, and in a small frame a second for distant faces."""

    def __init__(self, height: int, width: int, min_face: float, *, distant: bool) -> None:
        self.near = Sweep(height, width, search_levels(height, width, min_face), Changes())
        tiles = distant_tiles(height, width, min_face) if distant else ()
        # These are at the detector's limit, and the noise gives each try a new chance of them.
        self.distant = Sweep(height, width, [tiles] if tiles else [], None)
        self._distant_radius = min_face / FACE_WIDTH if tiles else 0.0

    @property
    def left_out(self) -> int:
        return len(self.near.left_out) + len(self.distant.left_out)

    def wants_distant(self, held: Sequence[Track]) -> bool:
        """Distant faces are neither looked for nor counted while a nearer one is held."""
        if self._distant_radius and all(track.fit.region.radius < self._distant_radius for track in held):
            return True
        self.distant.left_out.clear()
        return False

    def leave_out(self, regions: list[Region], seen: list[Region]) -> None:
        """Of the faces just `seen`, there was no room for these. The sweep that can see each counts it."""
        for sweep in (self.near, self.distant):
            sweep.left_out = [old for old in sweep.left_out if not any(map(old.overlaps, seen))]
        for region in regions:
            (self.distant if region.radius < self._distant_radius else self.near).left_out.append(region)


class Sweep:
    def __init__(
        self, height: int, width: int, levels: Sequence[Sequence[Tile]], changes: Changes | None
    ) -> None:
        self._levels, self._height, self._width, self._changes = levels, height, width, changes
        self._rates = []  # Tiles in a second: at the usual pace, and at most.
        for level, tiles in enumerate(self._levels):
            area = sum(tile.area for tile in tiles)
            seconds = min(max(area / _AREA_RATE, _QUICK_SWEEP), _SLOW_SWEEP) if level else _SLOW_SWEEP
            self._rates.append((len(tiles) / seconds, len(tiles) / min(area / _HURRIED_AREA_RATE, seconds)))
        # In tiles. Levels of one rate fall due together, since waking the detector costs as much as they do.
        self._progress = [0.0] * len(self._levels)
        self._last_due: list[Tile] = []
        self._pace = self._idle_for = self._wait = 0.0
        self.left_out: list[Region] = []
        """The faces that were found with no room for them, until their tiles are searched again."""

    def everything(self) -> list[Tile]:
        self.left_out = []
        tiles = [tile for tiles in self._levels for tile in tiles]
        return tiles + between_octaves(tiles, 1 / 2)

    def is_due(self, seconds: float, pace: float, has_room: bool) -> bool:
        """Let this much time pass, at `pace` times the usual rate."""
        self._idle_for = self._idle_for + seconds if pace == self._pace else seconds
        wait = self._wait if has_room or pace > LIVE_PACE else self._wait / _FULL
        return self._idle_for >= wait or pace != self._pace

    def due(
        self, frame: NDArray[np.uint8], held: Sequence[Track], pace: float, least_radius: float
    ) -> list[Tile]:
        """What to search, once `is_due`."""
        self._last_due = tiles = self._next_tiles(pace, least_radius)
        if self._changes and tiles and pace == LIVE_PACE:
            return self._changes.parts_of(tiles, frame, [track.fit.region for track in held])
        return tiles

    def look_again(self, near: Sequence[Region]) -> None:
        """Search the tiles just due that suit these faces at their next turn too, changed or not."""
        if self._changes:
            self._changes.forget(tile for tile in self._last_due if any(_suits(tile, each) for each in near))

    def look_everywhere_again(self) -> None:
        if self._changes:
            self._changes.forget()

    def _next_tiles(self, pace: float, least_radius: float) -> list[Tile]:
        seconds, self._pace, self._idle_for, self._wait = self._idle_for, pace, 0.0, _QUICK_SWEEP
        due, least_face = [], least_radius * FACE_WIDTH / 2
        for level, tiles in enumerate(self._levels):
            begin, (rate, most) = self._progress[level], self._rates[level]
            if least_face:
                rate *= _FULL if tiles[0].face >= least_face else _TOO_SMALL
            rate = min(rate * pace, most)
            self._progress[level] = end = begin + min(seconds * rate, len(tiles))
            # Live, tiles wait for each other: most have not changed, and waking costs more than they do.
            if pace > LIVE_PACE:
                self._wait = min(self._wait, (1 - end % 1) / rate)
            for turn in range(int(begin), int(end)):
                sweep, index = divmod(turn, len(tiles))
                self._forget(tile := tiles[index], smallest=level == 0)
                due.append(
                    tile._replace(face=tile.face * _ZOOMS[(sweep + 1) % 3]) if pace > LIVE_PACE else tile
                )
        return due

    def _forget(self, tile: Tile, smallest: bool) -> None:
        def inside(centre: complex, radius: float) -> bool:
            x, y = min(max(centre.real, 0), self._width), min(max(centre.imag, 0), self._height)
            sized = (0 if smallest else 1) <= radius * FACE_WIDTH / tile.face < 2
            return sized and tile.left <= x <= tile.right and tile.top <= y <= tile.bottom

        if counted := [region for region in self.left_out if inside(*region)]:
            self.left_out = [region for region in self.left_out if region not in counted]
            if self._changes:  # They must be counted again, whether they move or not.
                self._changes.forget([tile])
