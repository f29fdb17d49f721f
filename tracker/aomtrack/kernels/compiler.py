"""The decorators that every kernel is compiled with."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from aomtrack.errors import AomtrackError
from aomtrack.kernels.numba_internals import compile_helper, compile_kernel, entry_point

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, but NaN keeps its meaning: it marks samples outside the picture.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
    raise AomtrackError(
        "NUMBA_DISABLE_JIT is set, but the tracker's kernels run only when compiled. Unset it."
    )


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, free of the GIL, and cached on disk."""
    return cast(Function, compile_kernel(function, nogil=True, **_OPTIONS))


def kernel_for(*argument_types: Any) -> Callable[[Function], Function]:
    """Like `kernel`, but compiled at once for these types alone, to which arguments are converted."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = kernel(function)
        dispatcher.compile(argument_types)
        dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return decorate


def unchecked_for(*argument_types: Any) -> Callable[[Function], Function]:
    """Like `kernel_for`, but `bound`: the caller answers for the arguments' types."""
    return lambda function: bound(kernel(function), *argument_types)


def bound(function: Function, *examples: Any) -> Function:
    """A kernel for arguments of exactly the examples' types, which is called with no check of them.

    Numba's check takes as long as a stage of a fit. An example may be a Numba type.
    """
    types = (each if isinstance(each, numba.types.Type) else numba.typeof(each) for each in examples)
    return cast(Function, entry_point(function, tuple(types)))


def inlined(function: Function) -> Function:
    """Compile a small function that only kernels call, and that allocates nothing."""
    return cast(Function, compile_helper(function, counts_references=False, forceinline=True, **_OPTIONS))


def shared(function: Function) -> Function:
    """Like `inlined`, for a function large enough that its callers are better off sharing one copy."""
    return cast(Function, compile_helper(function, counts_references=False, **_OPTIONS))


def view(function: Function) -> Function:
    """Like `inlined`, for a function that returns part of an array, which takes reference counting."""
    return cast(Function, compile_helper(function, counts_references=True, forceinline=True, **_OPTIONS))
