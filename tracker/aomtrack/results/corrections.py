"""What a person can correct in a recording's tracks, and how files record it."""

import math
import secrets
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from aomtrack.errors import AomtrackError
from aomtrack.landmarks import POINT_COUNT
from aomtrack.results.cells import READ_AS_EMPTY
from aomtrack.results.footprints import Footprint
from aomtrack.results.provenance import Record, corrections_in

MAX_NAME_LENGTH = 100


class Kind(StrEnum):
    NAME = "name"
    MERGE = "merge"
    SPLIT = "split"
    """The face's first frame and the later ones are someone else's."""
    DELETE = "delete"
    SUBJECT = "subject"
    BAD = "bad span"
    REFIT = "refit"


class Spot(NamedTuple):
    """One place of a face, which is all that 0.2.0 saved. It means whoever is there."""

    frame: int
    x: float
    y: float


@dataclass(frozen=True)
class Correction:
    kind: Kind
    face: Footprint | Spot
    """What the user saw, and so all that the correction may touch."""
    into: Footprint | Spot | None = None
    """Whose id a merge keeps."""
    name: str = ""
    points: tuple[tuple[float, float], ...] = ()
    """For a refit: where the user put them, in the face's first frame."""
    id: str = field(default_factory=lambda: secrets.token_hex(8))

    def __str__(self) -> str:
        return f"name {self.name!r}" if self.kind == Kind.NAME else self.kind.value

    def to_record(self) -> Record:
        record: Record = {"id": self.id, "kind": self.kind.value, "name": self.name, "points": self.points}
        for key, face in (("face", self.face), ("into", self.into)):
            record[key] = face.runs if isinstance(face, Footprint) else face or ()
        return {key: value for key, value in record.items() if value}


def checked_name(name: str) -> str:
    """As it is kept: on one line, with single spaces."""
    name = " ".join(name.replace("\0", "").encode(errors="replace").decode().split())
    if len(name) > MAX_NAME_LENGTH:
        raise AomtrackError(f"A name can have up to {MAX_NAME_LENGTH} characters")
    if name in READ_AS_EMPTY:
        raise AomtrackError(f"pandas and R would read the name {name} as an empty cell: choose another")
    return name


def corrections_from(record: Record) -> list[Correction]:
    """Those of a result's provenance, or of a file of corrections. Raises ValueError if one is damaged."""
    try:
        return [_correction(**(each | {"id": id})) for id, each in corrections_in(record).items()]
    except (TypeError, LookupError, OverflowError) as error:
        raise ValueError(f"a correction is damaged: {error}") from error


def _correction(
    id: str, kind: str, face: Any, into: Any = None, name: str = "", points: Any = ()
) -> Correction:
    if not (isinstance(name, str) and len(name.encode()) <= 4 * MAX_NAME_LENGTH):
        raise ValueError("a name is not a short text")
    points = tuple((float(x), float(y)) for x, y in points)
    if len(points) != POINT_COUNT * (kind == Kind.REFIT) or not math.isfinite(sum(map(sum, points))):
        raise ValueError(f"a refit needs {POINT_COUNT} points")
    return Correction(Kind(kind), _face(face), _face(into) if kind == Kind.MERGE else None, name, points, id)


def _face(saved: Any) -> Footprint | Spot:
    if isinstance(saved[0], list | tuple):
        return Footprint.from_lists(saved)
    frame, x, y = saved
    if not (0 <= frame < 2**30 and math.isfinite(x + y)):
        raise ValueError("a face is not in the recording")
    return Spot(int(frame), x, y)
