"""Nothing is lost: a file is written as `NAME.partial.EXT`, and gets its name only when it is whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aomtrack.outputs.base import OutputError

PARTIAL = ".partial"


def partial_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}{PARTIAL}{path.suffix}")


def write_error(name: object, error: Exception) -> OutputError:
    return OutputError(f"cannot write {name}: {getattr(error, 'strerror', None) or error}")


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Report a full disk and the like in one line."""
    try:
        yield
    except OSError as error:
        raise write_error(name, error) from error


def check_output(path: Path, *, inputs: Iterable[Path] = (), force: bool = False) -> None:
    """Refuse, before any work is done, a path that would lose something or that cannot be written."""
    with writing(path):
        if path.is_dir():
            raise OutputError(f"cannot write {path}: it is a folder")
        at_risk = [target for target in (path, partial_path(path)) if target.exists()]
        if at_risk and any(each.exists() and any(map(each.samefile, at_risk)) for each in inputs):
            raise OutputError(f"writing {path} would overwrite an input: choose another name")
        if path.exists() and not path.is_file():
            raise OutputError(f"cannot write {path}: it is not a plain file")
        if path.exists() and not force:
            raise OutputError(f"{path} exists: choose another name, or replace it with --force")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise OutputError(f"cannot write {path}: {folder} is not a folder that you can write to")


def check_unrepeatable(path: Path, *, force: bool = False) -> None:
    """What was cut off while a camera ran cannot be made again, so its partial file is kept as well."""
    if not force and os.path.lexists(partial := partial_path(path)):
        raise OutputError(
            f"{partial} is left from an earlier run: choose another name, or replace it with --force"
        )


class PendingFile:
    """A file on its way to `path`. Write to `partial`, then `commit`."""

    def __init__(self, path: Path, *, inputs: Iterable[Path] = (), force: bool = False) -> None:
        check_output(path, inputs=inputs, force=force)
        self.path = path
        self.partial = partial_path(path)
        self._force = force
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)

    def commit(self) -> None:
        with writing(self.path):
            if self.path.exists() and not self._force:
                raise OutputError(f"{self.path} has appeared meanwhile, so the result is in {self.partial}")
            self.partial.replace(self.path)


@contextmanager
def safe_output(path: Path, *, inputs: Iterable[Path] = (), force: bool = False) -> Iterator[Path]:
    """Check `path` at once, give the path to write to, and rename it if the block ends well."""
    pending = PendingFile(path, inputs=inputs, force=force)
    with writing(path):
        yield pending.partial
    pending.commit()
