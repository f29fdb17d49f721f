"""Each use of Numba's private parts still has its effect. Run these before raising the cap on Numba.

An override of a method that has been renamed fails in silence, so the effects are tested, not only the names.
tests/test_kernel_cache.py has those of the checksums, and of a kernel's own copies.
"""

import inspect
import os
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import numba
import numpy as np
import pytest
from packaging.requirements import Requirement

from aomtrack.kernels import cache, numba_internals
from aomtrack.kernels.compiler import bound
from aomtrack.kernels.pinned import Pinned
from test_layering import imports

ROOT = Path(__file__).parents[1]
PUBLIC = ("numba.core.cgutils", "numba.core.types", "numba.extending", "numba.types")
KERNELS = """
import numpy as np
from aomtrack.kernels.compiler import inlined, kernel, shared, view

@inlined
def first(array):
    return array[0]

@shared
def same(array):
    return array

@view
def rest(array):
    return array[1:]

@kernel
def shortened(array):
    return rest(array).copy() if first(array) else array

@kernel
def first_of(items, index):
    return first(items[index])
"""
OVERRIDES = [
    (ours, name)
    for ours in vars(numba_internals).values()
    if inspect.isclass(ours) and ours.__module__ == numba_internals.__name__
    for name, member in vars(ours).items()
    if inspect.isfunction(member)
]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Compiled afresh, since cached machine code would hide a hook that has gone."""
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "example.py").write_text(KERNELS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUMBA_CACHE_DIR", str(folder / "cache"))
        cache.cache_folder.cache_clear()
        functions = runpy.run_path(str(folder / "example.py"), run_name=__name__)
        assert functions["shortened"](np.arange(1.0, 4)).tolist() == [2, 3]
    cache.cache_folder.cache_clear()
    return functions | {"folder": folder}


def only(mapping):
    (value,) = mapping.values()
    return value


def test_numba_is_capped_and_llvmlite_declared():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    wanted = {each.name: each.specifier for each in map(Requirement, listed) if not each.marker}
    assert "llvmlite" in wanted and numba.__version__ in wanted["numba"]
    assert "<" in {each.operator for each in wanted["numba"]}


def test_no_other_file_imports_numbas_private_parts():
    users = {
        path.name
        for folder in ("tracker", "gui", "tools")
        for path in (ROOT / folder).rglob("*.py")
        for name in imports(path)
        if name.startswith("numba.") and not name.startswith(PUBLIC)
    }
    assert users == {"numba_internals.py"}


@pytest.mark.parametrize(("ours", "name"), OVERRIDES, ids=lambda each: getattr(each, "__name__", each))
def test_each_override_has_a_method_to_override(ours, name):
    assert any(name in vars(base) for base in ours.__mro__[1:])


def test_kernels_are_cached_in_our_folder_with_checksums(compiled):
    files = [path.read_bytes() for path in compiled["folder"].glob("cache/aomtrack/*/*.nb[ic]")]
    assert len(files) >= 2 and all(cache.with_checksum(content[:-4]) == content for content in files)
    assert not numba.config.CACHE_LOCATOR_CLASSES


def test_a_kernel_remembers_the_type_that_it_returns(compiled):
    assert "@unpickled" in only(compiled["shortened"].inspect_llvm())


def test_a_helper_has_no_machine_code_and_no_wrappers(compiled):
    lines = only(compiled["first"].inspect_llvm()).splitlines()
    definitions = [line for line in lines if line.startswith("define")]
    assert definitions and all("available_externally" in line for line in definitions)
    assert not any("cpython" in line or "cfunc" in line for line in definitions)


def test_only_a_view_counts_references(compiled):
    counts = [only(compiled[name].overloads).target_context.enable_nrt for name in ("first", "rest")]
    assert counts == [False, True]


def test_a_bound_kernel_is_called_with_no_dispatch(compiled):
    function = bound(compiled["shortened"], np.zeros(1))
    assert inspect.isbuiltin(function) and function(np.ones(2)).tolist() == [1]


def test_pinned_items_lie_at_their_size_apart(compiled):
    items = Pinned([np.full(2, number, float) for number in range(3)])
    assert [compiled["first_of"](items, index) for index in range(3)] == [0, 1, 2]


@pytest.mark.parametrize("name", ["first", "same", "rest"])
def test_python_cannot_call_a_helper(compiled, name):
    with pytest.raises(TypeError, match=f"Only a kernel can call {name}"):
        compiled[name](np.ones(3))


def test_disabling_the_compiler_is_named():
    script = "import aomtrack\ntry: aomtrack.Tracker()\nexcept aomtrack.AomtrackError as error: print(error)"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert said.startswith("NUMBA_DISABLE_JIT is set")
