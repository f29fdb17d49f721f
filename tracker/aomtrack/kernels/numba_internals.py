"""Every use of Numba's private parts, which any release may rename.

pyproject.toml therefore caps Numba at the last version tested, and tests/test_numba_internals.py has a test
for each use. Other files keep to what Numba's guide to extensions shows.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.cpu import CPUContext
from numba.core.pythonapi import PythonAPI
from numba.core.registry import CPUDispatcher, cpu_target

from aomtrack.kernels.cache import Locator, with_checksum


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


class _HelperCompiler(_KernelCompiler):
    library = _LinkOnlyLibrary


class _HelperDispatcher(CPUDispatcher):
    """With no wrapper for Python, Numba's own call would jump to a null address."""

    def __call__(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(f"Only a kernel can call {self.py_func.__name__}. From Python, wrap it in a @kernel.")


def compile_kernel(function: Any, **options: Any) -> Any:
    """`numba.njit` for a function that Python calls, cached in our own folder with checksums."""
    # The setting is read when a function is decorated, so other users of Numba keep their own.
    config: Any = numba.config
    previous = config.CACHE_LOCATOR_CLASSES
    config.CACHE_LOCATOR_CLASSES = f"{Locator.__module__}.{Locator.__name__}"
    try:
        dispatcher: Any = numba.njit(function, cache=True, pipeline_class=_KernelCompiler, **options)
    finally:
        config.CACHE_LOCATOR_CLASSES = previous
    dispatcher._cache._cache_file.__class__ = _ChecksummedCacheFile
    return dispatcher


def compile_helper(function: Any, *, counts_references: bool, **options: Any) -> Any:
    """`numba.njit` for a function that only kernels call. Wrappers for other callers would only cost time."""
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": counts_references}
    dispatcher: Any = numba.njit(function, pipeline_class=_HelperCompiler, **options)
    dispatcher.__class__ = _HelperDispatcher
    return dispatcher


def entry_point(dispatcher: Any, argument_types: tuple[Any, ...]) -> Any:
    """The compiled function for these types, which Python calls with no dispatch."""
    return dispatcher.compile(argument_types)


def size_in_bytes(kind: Any) -> int:
    """Of a value of this Numba type, as a kernel holds it."""
    context = cpu_target.target_context
    return int(context.get_abi_sizeof(context.get_value_type(kind)))


def value_of(structure: Any) -> Any:
    """The LLVM value of a structure that was filled in field by field, such as an array's."""
    return structure._getvalue()
