"""`aomtrack report`"""

from pathlib import Path
from typing import Annotated

import typer

from aomtrack_cli.console import complain, prepare_kernels, progress_bar, say
from aomtrack_cli.options import Force


def report(
    results: Annotated[
        list[Path],
        typer.Argument(metavar="RESULTS", help="Files that aomtrack track wrote, or folders of them."),
    ],
    folder: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the report.")],
    faces: Annotated[
        bool, typer.Option("--faces", help="Show each person's face on the page. It needs the videos.")
    ] = False,
    force: Force = False,
) -> None:
    """Find each person's blinks, smiles, talking, nods and shakes: as tables, a page and ELAN files."""
    from aomtrack.findings.report import Report
    from aomtrack.findings.study import results_files

    files = results_files(results)
    written = Report(folder, [path.stem for path in files], inputs=list(files), force=force)
    if faces:
        prepare_kernels()
    with progress_bar("Finding events") as show:
        for done in written.add_files(files, faces=faces):
            show("Finding events", done)
    for each in written.left_out:
        complain(each) if each in written.faults else say(f"Skipped: {each}")
    written.finish()
    say(written.summary)
    if written.faults:
        raise typer.Exit(1)
