"""`aomtrack report`"""

from pathlib import Path
from typing import Annotated

import typer

from aomtrack.errors import AomtrackError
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
    from aomtrack.analysis.events.people import NotARecording
    from aomtrack.findings.report import Report
    from aomtrack.findings.study import read_recording, results_files

    files = results_files(results)
    written = Report(folder, [path.stem for path in files], inputs=list(files), force=force)
    if faces:
        prepare_kernels()
    failed = False
    with progress_bar("Reading") as show:
        for number, (path, input) in enumerate(files.items()):
            show(str(path), number / len(files))
            try:
                recording = read_recording(path, input, faces=faces)
            except NotARecording as error:
                say(f"Skipped {path}: {error}")
                written.left_out.append(str(error))
            except AomtrackError as error:
                complain(error)
                written.left_out.append(str(error))
                failed = True
            else:
                written.add(number, recording)
    if not (recordings := len(written.sections)):
        raise typer.Exit(1)
    written.finish()
    people = sum(len(section.labels) for section in written.sections)
    whom = f"{people:,} {'person' if people == 1 else 'people'}"
    whom += f" in {recordings:,} recording{'s' * (recordings > 1)}"
    say(f"Reported {whom}. Open {written.page}; the tables and ELAN files are beside it.")
    if failed:
        raise typer.Exit(1)
