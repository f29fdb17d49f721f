"""Safe writing: a file is written as `NAME.partial.EXT` under a lock, and is renamed when it is complete."""

import hashlib
import os
import shutil
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import TYPE_CHECKING

from aomtrack.errors import OutputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

PARTIAL = ".partial"
MAX_NAME_BYTES = 255


def fit_name(stem: str, ending: str) -> str:
    """`stem + ending`. If that is too long for a file's name, a hash replaces the end of the stem."""
    if len(os.fsencode(stem + ending)) <= MAX_NAME_BYTES:
        return stem + ending
    ending = f"-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:8]}{ending}"
    while stem and len(os.fsencode(stem + ending)) > MAX_NAME_BYTES:
        stem = stem[:-1]
    return stem + ending


def link_target(path: Path) -> Path:
    """The file that writing to `path` replaces."""
    return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114 - it never raises


def partial_path(path: Path) -> Path:
    target = link_target(path)
    return target.with_name(fit_name(target.stem, PARTIAL + path.suffix))


def write_error(name: object, error: Exception) -> OutputError:
    return OutputError(f"cannot write {name}: {getattr(error, 'strerror', None) or error}")


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Report a full disk and the like in one line."""
    try:
        yield
    except OSError as error:
        raise write_error(name, error) from error


def create_file(path: Path, *, mode_of: Path) -> FileIO:
    """Open a new file, no more readable than `mode_of`. A link at `path` is replaced, and never followed."""
    mode = mode_of.stat().st_mode & 0o666 | 0o600 if mode_of.exists() else 0o666
    path.unlink(missing_ok=True)
    return FileIO(path, "x", opener=lambda name, flags: os.open(name, flags, mode))


def check_output(path: Path, *, inputs: Iterable[Path] = (), force: bool = False) -> None:
    """Refuse, before any work is done, a path that would lose something or that cannot be written."""
    with writing(path):
        if path.is_dir():
            raise OutputError(f"cannot write {path}: it is a folder")
        target = link_target(path)
        at_risk = [each for each in (target, partial_path(path)) if each.exists()]
        if at_risk and any(each.exists() and any(map(each.samefile, at_risk)) for each in inputs):
            raise OutputError(f"writing {path} would overwrite an input: choose another name")
        if (path.exists() or target.is_symlink()) and not target.is_file():
            raise OutputError(f"cannot write {path}: it is not a plain file")
        if os.path.lexists(path) and not force:
            raise OutputError(f"{path} exists: choose another name, or replace it with --force")
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise OutputError(f"cannot write {path}: {folder} is not a folder that you can write to")


class PendingFile:
    """The sole right to write `path`. Call `create`, write, and then `commit` or `release`.

    `force` lets it replace a file, or a link's target. With `keep_partial` it refuses to replace the partial
    file of an earlier run, as suits a camera, whose frames cannot be read again. It waits up to
    `wait` seconds for another writer.
    """

    def __init__(
        self,
        path: Path,
        *,
        inputs: Iterable[Path] = (),
        force: bool = False,
        keep_partial: bool = False,
        wait: float = 0,
    ) -> None:
        check_output(path, inputs=inputs, force=force)
        self.path, self.target, self.partial = path, link_target(path), partial_path(path)
        self.force, self.keep_partial = force, keep_partial
        with writing(path):
            self.target.parent.mkdir(parents=True, exist_ok=True)
            self._unlock = weakref.finalize(self, _unlock, _lock(self.target, wait))
        if keep_partial and os.path.lexists(self.partial):
            self.release()
            raise OutputError(
                f"{self.partial} is left from an earlier run: choose another name, or replace it with --force"
            )

    def create(self) -> FileIO:
        """Open the partial file, empty."""
        return create_file(self.partial, mode_of=self.target)

    def commit(self) -> None:
        """Give the partial file its real name, and the mode of the file that it replaces."""
        try:
            if os.path.lexists(self.target) and not self.force:
                raise OutputError(f"{self.path} has appeared meanwhile, so the result is in {self.partial}")
            with writing(self.path):
                self._finish()
                with suppress(OSError):  # There is no earlier file, or the disk has no modes.
                    shutil.copymode(self.target, self.partial)
                self.partial.replace(self.target)
        finally:
            self.release()

    def release(self) -> None:
        """Let others write `path`. Any partial file stays."""
        self._unlock()

    def _finish(self) -> None:
        """For subclasses: the last step before the rename."""


def _lock(target: Path, wait: float) -> "BaseFileLock":
    """The system releases the lock when the process ends, so the lock file of a killed run blocks nothing."""
    from filelock import FileLock, Timeout

    lock = FileLock(target.absolute().with_name(fit_name(f".{target.name}", ".lock")), thread_local=False)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise OutputError(f"another run is writing {target}: wait for it, or choose another name") from None
    return lock


def _unlock(lock: "BaseFileLock") -> None:
    with suppress(OSError):  # Windows cannot remove it while it is held, and there `release` does.
        Path(lock.lock_file).unlink()
    lock.release()


@contextmanager
def safe_output(
    path: Path, *, inputs: Iterable[Path] = (), force: bool = False, wait: float = 0
) -> Iterator[Path]:
    """Check and lock `path` at once, give the path to write to, and rename it if the block ends well."""
    file = PendingFile(path, inputs=inputs, force=force, wait=wait)
    try:
        with writing(path):
            file.create().close()
            yield file.partial
        file.commit()
    except BaseException:
        with suppress(OSError):
            if not file.partial.stat().st_size:
                file.partial.unlink()
        raise
    finally:
        file.release()
