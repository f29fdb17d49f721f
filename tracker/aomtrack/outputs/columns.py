"""The column schema of CSV, npz and JSON Lines. A new column is one more entry at the end of COLUMNS."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from aomtrack.analysis.analyser import FaceAnalysis
from aomtrack.face import Expression, Face
from aomtrack.landmarks import POINT_COUNT


class Row(NamedTuple):
    """One face in one frame."""

    face: Face
    analysis: FaceAnalysis


@dataclass(frozen=True)
class Column:
    """A number or an array of numbers, and its name in each format."""

    key: str
    """Its key in JSON Lines. It also names the npz array and a single CSV cell, unless those are given."""
    read: Callable[[Any], Any]
    """Takes a `Row`, or the `Frame` if the column is `per_frame`."""
    dtype: str = "f4"
    decimals: int = 2
    shape: tuple[int, ...] = ()
    headers: tuple[str, ...] = ()
    """The names of its CSV cells, in column-major order."""
    array: str = ""
    """Columns that name the same npz array are concatenated."""
    formats: tuple[str, ...] = ("csv", "npz", "jsonl")
    per_frame: bool = False
    zero_without_face: bool = False
    """Otherwise a float is empty in CSV and NaN in npz. Integers and booleans are always 0."""
    json_object: bool = False
    """Whether JSON Lines has an object keyed by the headers, and not a list."""

    @property
    def cells(self) -> tuple[str, ...]:
        return self.headers or (self.key,)

    @property
    def is_float(self) -> bool:
        return self.dtype.startswith("f")


def _per_point(*prefixes: str) -> tuple[str, ...]:
    return tuple(f"{prefix}_{point}" for prefix in prefixes for point in range(POINT_COUNT))


COLUMNS = (
    Column("frame", lambda frame: frame.index + 1, "i8", per_frame=True),
    Column("id", lambda row: row.face.id, "i8", headers=("face_id",), array="face_id"),
    Column("timestamp", lambda frame: frame.timestamp, "f8", decimals=6, per_frame=True),
    Column("confidence", lambda row: row.face.confidence, decimals=3, zero_without_face=True),
    Column("success", lambda row: True, "bool", formats=("csv", "npz")),
    Column(
        "position",
        lambda row: row.face.pose.position,
        shape=(3,),
        headers=("pose_Tx", "pose_Ty", "pose_Tz"),
        array="pose",
    ),
    Column(
        "rotation",
        lambda row: row.face.pose.angles,
        decimals=4,
        shape=(3,),
        headers=("pose_Rx", "pose_Ry", "pose_Rz"),
        array="pose",
    ),
    Column("points", lambda row: row.face.points, shape=(POINT_COUNT, 2), headers=_per_point("x", "y")),
    # OpenFace's columns end here.
    Column(
        "expression",
        lambda row: row.face.expression,
        shape=(len(Expression._fields),),
        headers=Expression._fields,
        json_object=True,
    ),
    Column(
        "eyes_closed",
        lambda row: row.analysis.eyes_closed,
        "bool",
        shape=(2,),
        headers=("left_eye_closed", "right_eye_closed"),
    ),
    Column("blinks", lambda row: [each._asdict() for each in row.analysis.blinks], "O", formats=("jsonl",)),
    Column("primary", lambda row: bool(row.face.primary), "bool"),
    Column(
        "visibility",
        lambda row: row.face.visibility,
        shape=(POINT_COUNT,),
        headers=_per_point("visibility"),
        formats=("npz", "jsonl"),
    ),
)


def columns_of(format: str) -> tuple[Column, ...]:
    return tuple(column for column in COLUMNS if format in column.formats)
