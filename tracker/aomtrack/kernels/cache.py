"""Where compiled kernels are kept. Importing this does not import Numba."""

import functools
import hashlib
import os
import platform
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parents[1]
# Kernels freeze the constants, and the order of the named tuples' fields, that these files define.
_SOURCES = ("kernels/*.py", "model/*.py", "landmarks.py")
FOLDER_VARIABLE = "_AOMTRACK_KERNEL_FOLDER"  # Set for the compiling child alone.
_COMPILER_SETTINGS = ("NUMBA_BOUNDSCHECK", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")


@functools.cache
def cache_folder() -> Path:
    """A folder named after everything that the machine code depends on.

    Numba notices a change to a kernel's own file only, and not to the kernels that it calls.
    """
    if inherited := os.environ.get(FOLDER_VARIABLE):
        return Path(inherited)
    digest = hashlib.sha256()
    for source in sorted(path for pattern in _SOURCES for path in _PACKAGE.glob(pattern)):
        digest.update(source.read_bytes())
        # Numba recompiles a file that has moved or been touched, so that counts as a cold cache too.
        digest.update(os.fsencode(f"{source}{source.stat().st_mtime}"))
    settings = [os.environ.get(name) for name in _COMPILER_SETTINGS]
    digest.update(repr((sys.version, platform.machine(), version("numba"), settings)).encode())
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir()) / "aomtrack"
    folder = root / digest.hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(_folder_for_this_run().name)
    return folder


@functools.cache
def _folder_for_this_run() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="aomtrack-")
