"""Messages and progress bars. They go to standard error, which leaves standard output for results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

# File names are shown as they are: never read as markup, and never broken across lines.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(message: str) -> None:
    console.print(message)


def complain(fault: object) -> None:
    console.print(f"aomtrack: {fault}", style="red")


@contextmanager
def progress_bar(step: str) -> Iterator[Callable[[str, float | None], None]]:
    """A bar with the time left. Gives `report(step, share done)`; a share of None means no end."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(step, total=None)
        yield lambda step, done: bar.update(
            task, description=step, completed=done, total=None if done is None else 1
        )


def prepare_kernels() -> None:
    """Compile the kernels if this is the first run, and say so. Call it before the first fit."""
    from aomtrack.compilation import ensure_compiled

    ensure_compiled(say)
