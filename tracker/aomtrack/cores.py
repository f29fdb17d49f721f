"""How many cores there are to work on."""

import os


def core_count() -> int:
    """Those that this process may use, which on a cluster are not all that the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
