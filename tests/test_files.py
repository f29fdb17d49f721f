import os
import signal
import subprocess
import sys

import pytest

import aomtrack
from aomtrack.errors import ModelError, OutputError
from aomtrack.files import partial_path, safe_output
from aomtrack.outputs import open_file_output
from aomtrack.outputs.recording import Recording
from aomtrack.sources.demo import DemoSource
from media import numbered, result

SUFFIXES = [".csv", ".npz", ".jsonl", ".mp4"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's links, modes and signals")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def finish(output):
    output.write(result(next(numbered(1))))
    output.close()


def write(path, **options):
    finish(open_file_output(path, DemoSource(), **options))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_second_writer_is_refused_until_the_first_is_closed(tmp_path, suffix):
    first = open_file_output(path := tmp_path / f"out{suffix}", DemoSource())
    with pytest.raises(OutputError, match="another run is writing"):
        write(path, force=True)
    first.close(complete=False)
    write(path)
    assert not list(tmp_path.glob(".*"))


def test_a_refused_recording_holds_no_lock(tmp_path):
    (tmp_path / "take.csv").write_text("earlier")
    with pytest.raises(OutputError, match="exists"):
        Recording(tmp_path / "take.mp4")
    assert names(tmp_path) == ["take.csv"]


@posix
def test_another_process_blocks_the_file_until_it_is_killed(tmp_path):
    code = "import pathlib, aomtrack.files as f; held = f.PendingFile(pathlib.Path('a.csv')); input('\\n')"
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=tmp_path, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(OutputError, match="another run is writing"):
            write(tmp_path / "a.csv")
        other.send_signal(signal.SIGKILL)
    write(tmp_path / "a.csv")
    assert names(tmp_path) == ["a.csv", "a.csv.aomtrack.json"]


@posix
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_links_at_our_working_names_are_never_written_through(tmp_path, suffix):
    (precious := tmp_path / "precious").write_text("precious")
    for name in (f"out.partial{suffix}", "out.npz.partial.csv", f"out{suffix}.aomtrack.json"):
        (tmp_path / name).symlink_to(precious)
    write(path := tmp_path / f"out{suffix}")
    assert precious.read_text() == "precious" and path.is_file() and not path.is_symlink()


@posix
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_force_writes_to_a_links_target_and_keeps_its_mode(tmp_path, suffix):
    (tmp_path / "store").mkdir()
    (target := tmp_path / "store" / "blob").write_text("earlier")
    target.chmod(0o440)
    (link := tmp_path / f"out{suffix}").symlink_to(target)
    output = open_file_output(link, DemoSource(), force=True)
    with pytest.raises(OutputError, match="another run"), safe_output(target, force=True):
        pass
    finish(output)
    assert link.is_symlink() and target.stat().st_size > 20 and target.stat().st_mode & 0o777 == 0o440
    assert all(each.stat().st_mode & 0o007 == 0 for each in target.parent.iterdir())


@posix
def test_a_broken_link_needs_force_and_a_loop_is_refused(tmp_path):
    (link := tmp_path / "out.csv").symlink_to("absent.csv")
    with pytest.raises(OutputError, match="--force"):
        write(link)
    write(link, force=True)
    assert (tmp_path / "absent.csv").is_file()
    (loop := tmp_path / "loop.csv").symlink_to("loop.csv")
    with pytest.raises(OutputError, match="not a plain file"):
        write(loop, force=True)


@posix
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_longest_name_works_and_a_longer_one_is_refused(tmp_path, suffix):
    write(path := tmp_path / ("é" * 124 + "x" * (7 - len(suffix)) + suffix))
    assert path.is_file()
    with pytest.raises(OutputError, match="too long"):
        write(path.with_name(f"x{path.name}"))


def test_a_live_run_keeps_the_rows_of_a_killed_npz(tmp_path):
    (rows := tmp_path / "out.npz.partial.csv").write_text("earlier")
    source = DemoSource()
    source.live = True
    with pytest.raises(OutputError, match="left from an earlier run"):
        open_file_output(tmp_path / "out.npz", source)
    assert list(tmp_path.iterdir()) == [rows]


@posix
def test_a_model_is_saved_as_safely(tmp_path):
    (precious := tmp_path / "precious").write_text("precious")
    (path := tmp_path / "model.npz").touch(0o600)
    with safe_output(path, force=True), pytest.raises(ModelError, match="another run"):
        aomtrack.save_model(aomtrack.load_model(), path)
    partial_path(path).symlink_to(precious)
    aomtrack.save_model(aomtrack.load_model(), path)
    assert precious.read_text() == "precious" and path.stat().st_mode & 0o777 == 0o600
    assert path.read_bytes().startswith(b"PK")


def test_a_block_that_fails_before_writing_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), safe_output(tmp_path / "plot.png"):
        raise KeyError
    assert not names(tmp_path)
