"""The `aomtrack` command."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.sources.names import is_camera, is_url
from aomtrack_cli import system
from aomtrack_cli.console import complain
from aomtrack_cli.demo import demo, has_screen
from aomtrack_cli.evaluate import evaluate
from aomtrack_cli.gui import gui, open_window
from aomtrack_cli.personalise import personalise
from aomtrack_cli.report import report
from aomtrack_cli.track import track
from aomtrack_cli.train import train


class _Commands(TyperGroup):
    """Reads `aomtrack SOURCE` as `aomtrack gui SOURCE`. A command wins over a file of the same name."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name = args[0]
        if name in self.commands:
            return super().resolve_command(ctx, args)
        if is_camera(name) or is_url(name) or os.path.exists(name):  # noqa: PTH110 - it never raises
            return super().resolve_command(ctx, ["gui", *args])
        if Path(name).suffix or Path(name).name != name:
            ctx.fail(f"No such file or folder: {name}")
        return super().resolve_command(ctx, args)  # It names the nearest command.


app = typer.Typer(
    cls=_Commands,
    subcommand_metavar="[SOURCE | COMMAND] [ARGS]...",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (gui, demo, track, report, personalise, train, evaluate):
    app.command()(command)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A real-time 68-point face tracker. With no command it opens the window on the camera.

    Give it a video, a photo, a folder, a camera's number or a URL to open the window on that.
    """
    if version:
        from importlib import metadata

        print(f"aomtrack {metadata.version('aomtrack')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        open_window(None, False, TrackerConfig()) if has_screen() else demo(context)


def main() -> None:
    try:
        app(prog_name="aomtrack")
    except AomtrackError as error:
        complain(error)
        sys.exit(1)
    except ImportError:
        if not (advice := system.install_advice(system.OPENCV_LIBRARIES)):
            raise
        complain(advice)
        sys.exit(1)
