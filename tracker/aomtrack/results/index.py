"""The little of each row that is kept in memory: enough to link, correct and plot a whole recording."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from aomtrack.face import Face
from aomtrack.landmarks import as_complex
from aomtrack.results.rows import Rows

Index = NDArray[np.void]

ENTRY = np.dtype(
    [
        ("frame", "i4"),  # From 0.
        ("id", "i4"),
        ("row", "i4"),  # Its number in the spool.
        ("origin", "i4"),  # That of the row which it first was, where its file and the user's cells are.
        ("middle", "c8"),
        ("radius", "f4"),
        ("confidence", "f4"),
        ("angles", "f2", 3),
        ("openings", "f2", 3),  # The two eyes and the mouth.
        ("eyes_closed", "?", 2),
        ("primary", "?"),
        ("success", "?"),
    ],
    align=True,
)

DOUBTFUL = 0.8
"""A fit with less confidence is worth another look."""
SAME_FACE = 0.7
"""In face radii: the furthest apart that the middles of two fits of one face can be."""


def index_of(rows: Rows, numbers: NDArray[np.integer]) -> Index:
    index, shapes = np.zeros(len(rows), ENTRY), as_complex(rows["points"])
    index["frame"], index["row"], index["origin"] = rows["frame"] - 1, numbers, numbers
    index["middle"], index["radius"] = shapes.mean(axis=1), shapes.std(axis=1)
    index["angles"], index["openings"] = rows["rotation"], rows["expression"][:, :3]
    for key in ("id", "confidence", "eyes_closed", "primary", "success"):
        index[key] = rows[key]
    return index


def in_order(index: Index) -> Index:
    """By frame, then with the primary face first, and then by id."""
    return index[np.lexsort((index["id"], ~index["primary"], index["frame"]))]


def middles_of(faces: Sequence[Face]) -> NDArray[np.complex128]:
    return np.array([as_complex(face.points).mean() for face in faces], complex)


def pair_up(entries: Index, middles: NDArray[np.complex128]) -> dict[int, int]:
    """For each entry that has one, which of the `middles` is the same face. The closest pairs go first."""
    distances = abs(entries["middle"][:, None] - middles) / entries["radius"][:, None]
    pairs: dict[int, int] = {}
    for face, other in sorted(np.argwhere(distances < SAME_FACE).tolist(), key=lambda pair: distances[*pair]):
        if face not in pairs and other not in pairs.values():
            pairs[face] = other
    return pairs
