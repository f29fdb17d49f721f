"""`aomtrack gui`"""

from typing import Annotated

import typer

from aomtrack.errors import AomtrackError
from aomtrack_cli import system
from aomtrack_cli.options import (
    DEFAULT_FITTER,
    Detector,
    Fitter,
    Fov,
    MaxFaces,
    MinFace,
    ModelFile,
    Smoothing,
    given,
)


def gui(
    source: Annotated[
        str | None,
        typer.Argument(
            help="A camera number, video, image, folder of images, URL, or demo.", show_default="camera"
        ),
    ] = None,
    present: Annotated[bool, typer.Option("--present", help="Start in stage mode.")] = False,
    max_faces: MaxFaces = None,
    fitter: Fitter = DEFAULT_FITTER,
    model: ModelFile = None,
    detector: Detector = None,
    min_face: MinFace = None,
    smoothing: Smoothing = None,
    fov: Fov = None,
) -> None:
    """Open the window."""
    if not system.qt_platform():
        raise AomtrackError("there is no display to open a window on. `aomtrack track` needs none")
    if advice := system.install_advice(system.window_libraries()):
        raise AomtrackError(advice)
    from aomtrack_gui.app import run

    options = given(
        max_faces=max_faces,
        fitter=fitter,
        model=model,
        detector=detector,
        min_face=min_face,
        smoothing=smoothing,
        fov=fov,
    )
    raise typer.Exit(run(source, present=present, **options))
