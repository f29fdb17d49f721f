"""The column schema of CSV, npz and JSON Lines. A new column is one more entry at the end of COLUMNS."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Literal

from aomtrack.action_units import INTENSITIES, PRESENCES
from aomtrack.blendshapes import NAMES
from aomtrack.face import Expression
from aomtrack.landmarks import POINT_COUNT


@dataclass(frozen=True)
class Column:
    """A number or an array of numbers, and its name in each format."""

    key: str
    """Its key in JSON Lines. It also names the npz array and a single CSV cell, unless those are given."""
    read: Callable[[Any], Any] | None
    """Takes a `Face`, or the `Frame` if the column is `per_frame`. With none, it follows from others."""
    dtype: str = "f4"
    decimals: int = 2
    shape: tuple[int, ...] = ()
    headers: tuple[str, ...] = ()
    """The names of its CSV cells."""
    order: Literal["C", "F"] = "F"
    """Of the cells, as NumPy names it: by default column-major."""
    array: str = ""
    """Columns that name the same npz array are concatenated."""
    formats: tuple[str, ...] = ("csv", "npz", "jsonl")
    per_frame: bool = False
    zero_without_face: bool = False
    """Otherwise a float is empty in CSV and NaN in npz. Integers and booleans are always 0."""
    json_object: bool = False
    """Whether JSON Lines has an object keyed by the headers, and not a list."""
    calibrated: bool = False
    """Whether the primary face's calibration changes it."""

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
    Column("id", lambda face: face.id, "i8", headers=("face_id",), array="face_id"),
    Column("timestamp", lambda frame: frame.timestamp, "f8", decimals=6, per_frame=True),
    Column("confidence", lambda face: face.confidence, decimals=3, zero_without_face=True),
    Column("success", lambda face: True, "bool", formats=("csv", "npz")),
    Column(
        "position",
        lambda face: face.pose.position,
        shape=(3,),
        headers=("pose_Tx", "pose_Ty", "pose_Tz"),
        array="pose",
    ),
    Column(
        "rotation",
        lambda face: face.pose.angles,
        decimals=4,
        shape=(3,),
        headers=("pose_Rx", "pose_Ry", "pose_Rz"),
        array="pose",
    ),
    Column("points", lambda face: face.points, shape=(POINT_COUNT, 2), headers=_per_point("x", "y")),
    # OpenFace's columns end here.
    Column(
        "expression",
        lambda face: face.visible_expression,
        shape=(len(Expression._fields),),
        headers=Expression._fields,
        json_object=True,
    ),
    Column(
        "eyes_closed",
        lambda face: face.eyes_closed,
        "bool",
        shape=(2,),
        headers=("left_eye_closed", "right_eye_closed"),
    ),
    Column("primary", lambda face: bool(face.primary), "bool"),
    Column(
        "visibility",
        lambda face: face.visibility,
        shape=(POINT_COUNT,),
        headers=_per_point("visibility"),
    ),
    Column(
        "gaze_vectors",
        lambda face: face.gaze.vectors,
        decimals=4,
        shape=(2, 3),
        headers=tuple(f"gaze_{eye}_{axis}" for eye in (0, 1) for axis in "xyz"),
        calibrated=True,
        order="C",
    ),
    Column(
        "gaze_angles",
        lambda face: face.gaze.angles,
        decimals=4,
        shape=(2,),
        headers=("gaze_angle_x", "gaze_angle_y"),
        calibrated=True,
    ),
    Column(
        "pupils",
        lambda face: face.pupils,
        shape=(2, 2),
        headers=("left_pupil_x", "left_pupil_y", "right_pupil_x", "right_pupil_y"),
        order="C",
    ),
    Column(
        "blendshapes",
        lambda face: face.blendshapes.weights,
        decimals=3,
        shape=(len(NAMES),),
        headers=NAMES,
        calibrated=True,
        json_object=True,
    ),
    Column(
        "points_3d",
        lambda face: face.points_3d,
        decimals=1,
        shape=(POINT_COUNT, 3),
        headers=_per_point("X", "Y", "Z"),
    ),
    Column(
        "yaw_pitch_roll",
        lambda face: face.pose.yaw_pitch_roll,
        decimals=4,
        shape=(3,),
        headers=("yaw", "pitch", "roll"),
    ),
    Column("action_units", None, shape=(len(INTENSITIES),), headers=INTENSITIES, json_object=True),
    Column(
        "action_units_present", None, decimals=0, shape=(len(PRESENCES),), headers=PRESENCES, json_object=True
    ),
)


FILE, NAME = "file", "name"
"""The two columns of text. A table has them only if its frames are photos, or someone has a name."""
_BEFORE = {"primary": FILE, "points_3d": NAME}
"""The columns that they follow, so that they keep their places as more are added."""


def columns_of(format: str) -> tuple[Column, ...]:
    return tuple(column for column in COLUMNS if format in column.formats)


def usual_headers(texts: Collection[str] = ()) -> tuple[str, ...]:
    """The CSV's header, with those of the columns of text that are in `texts`."""
    headers: list[str] = []
    for column in COLUMNS:
        headers += column.cells
        if _BEFORE.get(column.key, "") in texts:
            headers.append(_BEFORE[column.key])
    return tuple(headers)
