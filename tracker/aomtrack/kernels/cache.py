"""Where compiled kernels are kept, and their checksums. Importing this does not import Numba."""

import functools
import hashlib
import os
import platform
import sys
import tempfile
import zlib
from importlib.metadata import version
from pathlib import Path
from types import FunctionType

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# Kernels freeze the constants, and the order of the named tuples' fields, that these files define.
_SOURCES = ("kernels/*.py", "model/*.py", "landmarks.py", "signals.py")
FOLDER_VARIABLE = "_AOMTRACK_KERNEL_FOLDER"  # Set for the compiling child alone.
_COMPILER_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")
_KERNEL_FILES = "*.nb[ic]"  # Numba's indices and machine code.
_MANIFEST = "manifest"
_CHECKSUM_BYTES = 4


@functools.cache
def cache_folder() -> Path:
    """A folder named after everything that the machine code depends on, cleared of damaged files.

    Numba notices a change to a kernel's own file only, and not to the kernels that it calls.
    """
    if inherited := os.environ.get(FOLDER_VARIABLE):
        return Path(inherited)
    digest = hashlib.sha256()
    for source in sorted(path for pattern in _SOURCES for path in _PACKAGE.glob(pattern)):
        digest.update(source.read_bytes())
    settings = [os.environ.get(name) for name in _COMPILER_SETTINGS]
    digest.update(repr((sys.version, platform.machine(), version("numba"), settings)).encode())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "aomtrack"
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        _remove_damaged_files(folder)
    except OSError:
        return Path(_folder_for_this_run().name)
    return folder


class Locator:
    """Tells Numba where a kernel is cached. Its own locators would compile again when the sources move."""

    def __init__(self, function: FunctionType) -> None:
        self._file, self._line = Path(function.__globals__["__file__"]), function.__code__.co_firstlineno

    @classmethod
    def from_function(cls, function: FunctionType, file: str) -> "Locator":
        return cls(function)

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def ensure_cache_path(self) -> None:
        cache_folder().mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> int:
        return zlib.crc32(self._file.read_bytes())

    def get_disambiguator(self) -> str:
        return str(self._line)


def with_checksum(content: bytes) -> bytes:
    """The content followed by its CRC-32. Numba's files are pickles, which ignore what follows them."""
    return content + zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


def mark_complete() -> None:
    """Record that the files now in the cache are all that the tracker needs."""
    folder = cache_folder()
    names = "\n".join(path.name for path in folder.glob(_KERNEL_FILES))
    (folder / _MANIFEST).write_bytes(with_checksum(names.encode()))


def is_complete() -> bool:
    folder = cache_folder()
    names = _read_checked(folder / _MANIFEST)
    return names is not None and all((folder / name).exists() for name in names.decode().splitlines())


def _remove_damaged_files(folder: Path) -> None:
    """Numba recompiles a missing file, but fails on a damaged one, or runs its damaged machine code."""
    for path in folder.glob(_KERNEL_FILES):
        if _read_checked(path) is None:
            path.unlink(missing_ok=True)


def _read_checked(path: Path) -> bytes | None:
    """A file's content without its checksum, or None if it is damaged or cannot be read."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    content = stored[:-_CHECKSUM_BYTES]
    return content if content and with_checksum(content) == stored else None


@functools.cache
def _folder_for_this_run() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="aomtrack-")
