"""The oldest processor that the app's kernels are compiled for."""

import platform

SHIPPED_KERNELS = "compiled"
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_X86_64_V3 = ("avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe")  # Haswell, of 2013, has them.
_NAME, _FEATURE = ("x86-64-v3", "+avx2") if _IS_X86 else ("generic", "+neon")

BASELINE = {"NUMBA_CPU_NAME": _NAME, "NUMBA_CPU_FEATURES": _FEATURE}
"""Numba's settings for it. A feature is named because Windows drops an empty variable."""


def runs_here() -> bool:
    from llvmlite.binding import get_host_cpu_features

    return not _IS_X86 or all(map(get_host_cpu_features().get, _X86_64_V3))
