"""Gives a closed source's memory back to the system.

Each source has threads of its own, and glibc gives each thread a heap that keeps its freed frames.
Left alone, the app would hold on to about 100 MB that way.
"""

import ctypes
import gc
import sys

_M_ARENA_MAX = -8  # From malloc.h.
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_GLIBC = _LIBC if hasattr(_LIBC, "malloc_trim") else None


def share_one_heap() -> None:
    """Call before any thread starts. Only the main heap can be trimmed in full."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    gc.collect()  # A pipeline and its callbacks refer to each other.
    if _GLIBC:
        _GLIBC.malloc_trim(0)
