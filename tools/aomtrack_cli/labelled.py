"""What the commands that read labelled faces share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aomtrack.errors import AomtrackError

if TYPE_CHECKING:
    from aomtrack.training.labels import LabelledFace

Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA", help="A folder of images with 68-point .pts files, or an imglab XML file."
    ),
]


def input_files(data: Path, faces: Sequence["LabelledFace"]) -> list[Path]:
    """The labels and images, which no output may overwrite."""
    return [data, *{face.image for face in faces}]


def require_suffix(output: Path, suffix: str, kind: str) -> None:
    if output.suffix.lower() != suffix:
        raise AomtrackError(f"cannot write {output}: the name of {kind} must end in {suffix}")
