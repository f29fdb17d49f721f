"""What every detector takes and gives: a tile of the search, and places in it where a face may be."""

import functools
import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from aomtrack.kernels.shapes import Shape
from aomtrack.limits import MIN_FACE

FACE_WIDTH = 2.9  # In rms.
_TILE_SIDE = 17  # At most, in the widths of its smallest face. It bounds the time and memory of one step.
_LAST_LEVEL = 1.15  # Its smallest face, at most, over the frame's shorter side.
_WORTH_AN_OCTAVE = 1.25
_MOST_DISTANT_AREA = 600  # In `Tile.area`'s units: a frame of 640×360.
_SMALL_TILE = 100  # The same.
_NEAR = 2.2  # In rms: how far a face that was just lost is looked for.
SAME_FACE = 1.1  # The distance between centres, in the larger face's rms.


class Region(NamedTuple):
    """Where a face is, in pixels."""

    centre: complex
    radius: float

    def overlaps(self, other: "Region", reach: float = SAME_FACE) -> bool:
        return abs(self.centre - other.centre) < reach * max(self.radius, other.radius)

    def distance_to(self, other: "Region") -> float:
        """In this region's rms, counting a change of size too."""
        return (abs(self.centre - other.centre) + abs(self.radius - other.radius)) / self.radius

    def is_wider_than(self, min_face: float | None) -> bool:
        """With a little to spare, since a face's width is not exactly in proportion to its radius."""
        return self.radius * FACE_WIDTH > 0.9 * (min_face or 0)

    def moved(self, move: complex) -> "Region":
        return Region(self.centre + move, self.radius)


class Proposal(NamedTuple):
    start: Shape
    region: Region
    logit: float
    """The detector's evidence for a face, which ranks proposals."""
    bonus: float = 0
    """What that evidence adds to the verifier's logit."""


class Tile(NamedTuple):
    """Part of a search: faces from `face` pixels wide to twice that, whose centres are in a box."""

    left: float
    top: float
    right: float
    bottom: float
    face: float

    @classmethod
    def around(cls, region: Region) -> "Tile":
        (x, y), reach = (region.centre.real, region.centre.imag), _NEAR * region.radius
        return cls(x - reach, y - reach, x + reach, y + reach, region.radius * FACE_WIDTH / math.sqrt(2))

    @property
    def area(self) -> float:
        """In squares as wide as its smallest face. The time to search it is in proportion."""
        return (self.right - self.left) * (self.bottom - self.top) / self.face**2

    def padded(self, margin: float, overhang: float, height: int, width: int) -> "Tile":
        """Grown by `margin` on each side, but to no more than `overhang` outside a frame of this size."""
        left, top = max(self.left - margin, -overhang), max(self.top - margin, -overhang)
        right, bottom = (
            min(self.right + margin, width + overhang),
            min(self.bottom + margin, height + overhang),
        )
        return Tile(left, top, max(right, left), max(bottom, top), self.face)


class Proposer(Protocol):
    def propose(self, frame: NDArray[np.uint8], tile: Tile) -> list[Proposal]: ...


@functools.lru_cache(maxsize=32)
def search_levels(height: int, width: int, min_face: float) -> tuple[tuple[Tile, ...], ...]:
    """The tiles that cover a frame, for each octave of face sizes from `min_face` up."""
    levels, face = [], min_face
    while face <= _LAST_LEVEL * min(height, width):
        xs, ys = (
            np.linspace(0, side, math.ceil(side / face / _TILE_SIDE) + 1).tolist() for side in (width, height)
        )
        boxes = itertools.product(itertools.pairwise(ys), itertools.pairwise(xs))
        levels.append(tuple(Tile(left, top, right, bottom, face) for (top, bottom), (left, right) in boxes))
        face *= 2
    return tuple(levels)


def all_tiles(height: int, width: int, min_face: float) -> list[Tile]:
    return [tile for level in search_levels(height, width, min_face) for tile in level]


def between_octaves(tiles: Iterable[Tile], octaves: float) -> list[Tile]:
    """The tiles of large faces, which cost little, for faces larger by this share of an octave."""
    return [tile._replace(face=tile.face * 2**octaves) for tile in tiles if tile.area < _SMALL_TILE]


def distant_tiles(height: int, width: int, min_face: float) -> tuple[Tile, ...]:
    """The octave under `min_face`, in a frame small enough to afford it, for when no nearer face is seen."""
    face = max(min_face / 2, MIN_FACE)
    affordable = min_face > _WORTH_AN_OCTAVE * face and height * width <= _MOST_DISTANT_AREA * face**2
    return search_levels(height, width, face)[0] if affordable else ()


def ranked_proposals(proposer: Proposer, frame: NDArray[np.uint8], tiles: Iterable[Tile]) -> list[Proposal]:
    """The proposals in all these tiles, the likeliest first."""
    proposals = (proposal for tile in tiles for proposal in proposer.propose(frame, tile))
    return sorted(proposals, key=lambda proposal: -proposal.logit)
