"""The `aomtrack` command."""

import sys
from typing import Annotated

import typer

from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack_cli import system
from aomtrack_cli.console import complain
from aomtrack_cli.demo import demo, has_screen
from aomtrack_cli.evaluate import evaluate
from aomtrack_cli.gui import gui, open_window
from aomtrack_cli.personalise import personalise
from aomtrack_cli.track import track
from aomtrack_cli.train import train

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (gui, demo, track, personalise, train, evaluate):
    app.command()(command)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A real-time 68-point face tracker. With no command it opens the window on the camera."""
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
