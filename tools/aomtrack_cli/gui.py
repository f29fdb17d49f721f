"""`aomtrack gui`"""

from collections.abc import Sequence
from typing import Annotated

import typer

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.outputs.streams import StreamRequest
from aomtrack_cli import system
from aomtrack_cli.options import (
    DEFAULT_FITTER,
    CalibrationFile,
    Detector,
    Fitter,
    Fov,
    MaxFaces,
    MinFace,
    ModelFile,
    Smoothing,
    chosen_streams,
    tracker_config,
    typed_options,
    with_stream_options,
)


@with_stream_options
def gui(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(
            help="A camera number, video, image, folder of images, URL, or demo.", show_default="camera"
        ),
    ] = None,
    present: Annotated[bool, typer.Option("--present", help="Start in stage mode.")] = False,
    fps: Annotated[
        float | None,
        typer.Option(
            metavar="RATE", help="The frame rate to ask of a camera.", show_default="the last chosen"
        ),
    ] = None,
    max_faces: MaxFaces = None,
    fitter: Fitter = DEFAULT_FITTER,
    model: ModelFile = None,
    detector: Detector = None,
    min_face: MinFace = None,
    smoothing: Smoothing = None,
    fov: Fov = None,
    calibration: CalibrationFile = None,
    **stream_options: str | bool | None,
) -> None:
    """Open the window."""
    from aomtrack.sources.camera import MAX_FPS, MIN_FPS

    if fps is not None and not MIN_FPS <= fps <= MAX_FPS:
        raise typer.BadParameter(f"{fps:g} is not from {MIN_FPS} to {MAX_FPS}", param_hint="--fps")
    open_window(
        source,
        present,
        tracker_config(context),
        fps,
        streams=chosen_streams(context),
        given=typed_options(context),
    )


def open_window(
    source: str | None,
    present: bool,
    config: TrackerConfig,
    fps: float | None = None,
    *,
    streams: Sequence[StreamRequest] = (),
    given: Sequence[str] = (),
) -> None:
    if not system.qt_platform():
        raise AomtrackError("there is no display to open a window on. `aomtrack track` needs none")
    if advice := system.install_advice(system.window_libraries()):
        raise AomtrackError(advice)
    from aomtrack_gui.app import run

    raise typer.Exit(run(source, present=present, config=config, given=given, fps=fps, streams=streams))
