"""Options that several commands share. Each command gives the default."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer

from aomtrack.config import FITTER_NAMES
from aomtrack.limits import MAX_FACES

TRACKING = "Tracking"
DEFAULT_FITTER = FITTER_NAMES[0]


def _known_fitter(name: str) -> str:
    if name not in FITTER_NAMES:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(FITTER_NAMES)}")
    return name


def finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a number that can be used")
    return value


def tracker_options(context: typer.Context) -> dict[str, Any]:
    """The command's tracking options that have a value, so that the defaults stay the tracker's own."""
    names = "max_faces", "fitter", "model", "detector", "min_face", "smoothing", "fov"
    return {name: value for name in names if (value := context.params.get(name)) is not None}


Force = Annotated[bool, typer.Option("--force", help="Replace outputs that exist.")]
Fitter = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        callback=_known_fitter,
        help=f"One of {', '.join(FITTER_NAMES)}.",
        rich_help_panel=TRACKING,
    ),
]
ModelFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A model from train or personalise.", rich_help_panel=TRACKING),
]
Detector = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.onnx", help="A YuNet detector, for crowds and profiles.", rich_help_panel=TRACKING
    ),
]
MaxFaces = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        max=MAX_FACES,
        help="The most faces to follow.",
        show_default="4 in video, all in photos",
        rich_help_panel=TRACKING,
    ),
]
MinFace = Annotated[
    int | None,
    typer.Option(
        metavar="PIXELS",
        min=1,
        help="The width of the smallest face to look for.",
        show_default="a ninth of the shorter side",
        rich_help_panel=TRACKING,
    ),
]
Smoothing = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        min=0,
        callback=finite,
        help="0 is none; more is steadier.",
        show_default="1",
        rich_help_panel=TRACKING,
    ),
]
Fov = Annotated[
    float | None,
    typer.Option(
        metavar="DEGREES",
        min=1,
        max=179,
        callback=finite,
        help="The camera's horizontal field of view, for head pose.",
        show_default="OpenFace's camera",
        rich_help_panel=TRACKING,
    ),
]
