"""Searching only what has changed. Behind someone at a desk, most of a frame never does."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Region, Tile
from aomtrack.kernels.change import UNSEEN, WINDOW, changed_box

_OWN = 1.3  # In rms. Changes this close to a tracked face come from that face, so they start no search.
_REACH = 0.3  # In a tile's smallest faces, from what has changed to the centre of a face.
_MOST_TURNS = 8  # A tile is searched whole this often, for a still face that was missed.


class Changes:
    """A thumbnail of each tile as it was last searched."""

    def __init__(self) -> None:
        self._thumbnails: dict[Tile, tuple[NDArray[np.int16], int]] = {}  # With the turns that it has left.

    def forget(self, tile: Tile | None = None) -> None:
        """Have this tile, or every one, searched whole at its next turn."""
        if tile:
            self._thumbnails.pop(tile, None)
        else:
            self._thumbnails.clear()

    def part_of(self, tile: Tile, frame: NDArray[np.uint8], held: Sequence[Region]) -> Tile | None:
        """What is worth searching of this tile. It counts as searched from now on."""
        left, top, right, bottom, face = tile
        spacing, (thumbnail, turns) = face / WINDOW, self._thumbnails.get(tile, (None, 0))
        if thumbnail is None or not turns:
            # A face on the tile's edge is half outside it.
            size = [math.ceil(side / spacing) + WINDOW for side in (bottom - top, right - left)]
            thumbnail, turns = np.full(size, UNSEEN, np.int16), _MOST_TURNS
        self._thumbnails[tile] = thumbnail, turns - 1
        discs = [(centre, min(_OWN * radius + face / 2, 2 * radius)) for centre, radius in held]
        corner = complex(left - spacing, top - spacing)
        box = changed_box(frame, thumbnail, corner, spacing, np.array(discs, complex).reshape(-1, 2))
        if turns == _MOST_TURNS:  # That has filled the new thumbnail.
            return tile
        if box is None:
            return None
        reach = _REACH * face
        return Tile(
            max(box[0] - reach, left),
            max(box[1] - reach, top),
            min(box[2] + reach, right),
            min(box[3] + reach, bottom),
            face,
        )
