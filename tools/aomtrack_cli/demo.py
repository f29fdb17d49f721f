"""`aomtrack demo`"""

import tempfile
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from aomtrack_cli import system
from aomtrack_cli.console import say
from aomtrack_cli.gui import open_window
from aomtrack_cli.options import DEFAULT_FITTER, Fitter, Force, ModelFile, tracker_config, typed_options


def has_screen() -> bool:
    return system.qt_platform() not in ("", "offscreen", "minimal")


def _default_video() -> Path:
    """In a folder of our own, where replacing the last one loses nothing."""
    try:
        folder = platformdirs.user_cache_path("aomtrack", ensure_exists=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="aomtrack-"))
    return folder / "demo.mp4"


def demo(
    context: typer.Context,
    video: Annotated[
        Path | None, typer.Option(metavar="OUT.mp4", help="Write an annotated video, and open no window.")
    ] = None,
    present: Annotated[bool, typer.Option("--present", help="Start in stage mode.")] = False,
    force: Force = False,
    fitter: Fitter = DEFAULT_FITTER,
    model: ModelFile = None,
) -> None:
    """Track a synthetic clip: no camera, file or network is needed. With no display it writes a video."""
    if video is None and has_screen():
        open_window("demo", present, tracker_config(context), given=typed_options(context))
    import numpy as np

    from aomtrack.jobs import Job
    from aomtrack.landmarks import nme
    from aomtrack.outputs import Result
    from aomtrack.sources.demo import DemoSource
    from aomtrack_cli.single import run_in_terminal

    if video is None:
        say("There is no display, so the demo is tracked into a video.")
        video, force = _default_video(), True
    clip = DemoSource()
    errors: list[float] = []

    def measure(result: Result) -> None:
        errors.extend(float(nme(face.points, clip.truth(result.frame.index))) for face in result.faces[:1])

    run_in_terminal(Job("demo", video=video, force=force, config=tracker_config(context)), measure)
    if errors:
        say(
            "Distance from the still photo's model-labelled points, moved exactly as the picture was:"
            f" mean {np.mean(errors):.1f}% of the eye span, worst {np.max(errors):.1f}%."
        )
