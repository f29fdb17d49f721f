"""The decorators that every kernel is compiled with."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.cpu import CPUContext
from numba.core.pythonapi import PythonAPI

from aomtrack.kernels.cache import cache_folder, with_checksum

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, but NaN keeps its meaning: it marks samples outside the picture.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
# No reference counting and no wrappers: both would only cost time in a function that Python never calls.
_INTERNAL: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}


class _ChecksummedCacheFile(IndexDataCacheFile):
    """Ends each file with a checksum, in the same atomic write. Numba has no public hook for that."""

    @contextmanager
    def _open_for_write(self, filepath: str) -> Iterator[io.BytesIO]:
        content = io.BytesIO()
        yield content
        with super()._open_for_write(filepath) as file:
            file.write(with_checksum(content.getvalue()))


class _SelfContainedLibrary(JITCodeLibrary):
    """Makes a kernel call its own copies of the functions that it uses.

    Each copy is optimised apart, and may round differently. Numba exports them as weak symbols, of which the
    first loaded wins, so results would depend on what the process had compiled or run before.
    """

    def _finalize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"
        super()._finalize_final_module()


class _LinkOnlyLibrary(JITCodeLibrary):
    """For a function that only kernels call. Each optimises its own copy, so it needs no machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Keeps a copy.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _RememberingApi(PythonAPI):
    """Numba calls Python to unpickle `np.ndarray` for each array that is returned. Once is enough."""

    def unserialize(self, structptr: Any) -> Any:
        if not isinstance(structptr, ir.GlobalVariable):  # An exception, known only at run time.
            return super().unserialize(structptr)
        builder, kept = self.builder, cgutils.add_global_variable(self.module, self.pyobj, "unpickled")
        kept.initializer, kept.linkage = self.pyobj(None), "internal"
        with builder.if_then(cgutils.is_null(builder, builder.load(kept)), likely=False):
            builder.store(super().unserialize(structptr), kept)
        self.incref(value := builder.load(kept))
        return value


class _Context(CPUContext):
    def get_python_api(self, builder: Any) -> PythonAPI:
        return _RememberingApi(self, builder)


class _KernelCompiler(Compiler):
    library: type[JITCodeLibrary] = _SelfContainedLibrary

    def compile_extra(self, func: Any) -> Any:
        self.state.targetctx.__class__ = _Context  # It is this compiler's own copy.
        self.state.library = self.library(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class _InternalCompiler(_KernelCompiler):
    library = _LinkOnlyLibrary


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: on first use, free of the GIL, and cached on disk."""
    # The folder is read when a function is decorated, so other users of Numba keep their own.
    previous = numba.config.CACHE_DIR  # type: ignore[attr-defined]
    numba.config.CACHE_DIR = str(cache_folder())  # type: ignore[attr-defined]
    try:
        dispatcher: Any = numba.njit(
            function, nogil=True, cache=True, pipeline_class=_KernelCompiler, **_OPTIONS
        )
    finally:
        numba.config.CACHE_DIR = previous  # type: ignore[attr-defined]
    dispatcher._cache._cache_file.__class__ = _ChecksummedCacheFile
    return cast(Function, dispatcher)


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
    return cast(Function, function.compile(tuple(types)))  # type: ignore[attr-defined]


def inlined(function: Function) -> Function:
    """Compile a small function that only kernels call, and that allocates nothing."""
    return cast(
        Function,
        numba.njit(forceinline=True, pipeline_class=_InternalCompiler, **_INTERNAL, **_OPTIONS)(function),
    )


def shared(function: Function) -> Function:
    """Like `inlined`, for a function large enough that its callers are better off sharing one copy."""
    return cast(Function, numba.njit(pipeline_class=_InternalCompiler, **_INTERNAL, **_OPTIONS)(function))


def view(function: Function) -> Function:
    """Like `inlined`, for a function that returns part of an array, which takes reference counting."""
    options: dict[str, Any] = _INTERNAL | _OPTIONS | {"_nrt": True}
    return cast(Function, numba.njit(forceinline=True, pipeline_class=_InternalCompiler, **options)(function))
