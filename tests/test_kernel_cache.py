import runpy
import subprocess

import pytest

from aomtrack import compilation
from aomtrack.kernels import cache

KERNEL = """
from aomtrack.kernels.compiler import kernel

@kernel
def double(number):
    return 2 * number
"""


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "one bit": flip_a_bit,
}


@pytest.fixture
def start(tmp_path, monkeypatch):
    """A function that loads and calls a kernel as a new process would, and says whether it was cached."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(KERNEL)

    def start(folder=tmp_path):
        cache.cache_folder.cache_clear()
        double = runpy.run_path(str(folder / "doubling.py"), run_name=__name__)["double"]
        assert double(21) == 42
        return bool(double.stats.cache_hits)

    yield start
    cache.cache_folder.cache_clear()


def test_kernels_that_have_moved_are_not_compiled_again(start, tmp_path):
    (tmp_path / "moved").mkdir()
    (tmp_path / "moved" / "doubling.py").write_text(KERNEL)
    assert [start(), start(tmp_path / "moved")] == [False, True]


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_and_then_cached(start, suffix, damage):
    assert not start()
    (path,) = cache.cache_folder().rglob(f"*.{suffix}")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert [start(), start()] == [False, True]


@pytest.mark.parametrize("pattern", ["*.nbc", "manifest"])
def test_the_command_and_the_window_say_that_they_compile_again(start, monkeypatch, pattern):
    def compile_here(command, **_):
        start()
        return subprocess.CompletedProcess(command, 0)

    def notices():
        said = []
        cache.cache_folder.cache_clear()
        compilation.ensure_compiled(said.append)
        return len(said)

    monkeypatch.setattr(subprocess, "run", compile_here)
    assert [notices(), notices()] == [1, 0]
    (path,) = cache.cache_folder().rglob(pattern)
    path.write_bytes(b"")
    assert [notices(), notices()] == [1, 0]


CALLER = """
from aomtrack.kernels.compiler import kernel, shared

@shared
def chain(number):
    return number if number < 2 else chain(number - 1) + chain(number - 2)  # So it is never inlined.

@kernel
def caller(number):
    return chain(number)
"""


def test_a_kernel_calls_its_own_copy_of_a_shared_function(start, tmp_path):
    """Another kernel's copy may round differently, and which was loaded first varies between runs."""
    (tmp_path / "calling.py").write_text(CALLER)
    cache.cache_folder.cache_clear()
    caller = runpy.run_path(str(tmp_path / "calling.py"), run_name=__name__)["caller"]
    assert caller(10) == 55
    (code,) = caller.inspect_llvm().values()
    (definition,) = (line for line in code.splitlines() if line.startswith("define") and "chain" in line)
    assert definition.startswith("define internal")
