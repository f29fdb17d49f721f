import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pandas as pd
import psutil
import pytest

from aomtrack import load_model, save_model
from aomtrack.errors import AomtrackError
from aomtrack.results import provenance
from aomtrack.tracking.tracker import Tracker
from aomtrack_cli import batch, workers
from aomtrack_cli.console import complain, say
from aomtrack_cli.main import main
from media import faces, numbered, wait_until, write_video

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's links, names and signals")


def run_here(tasks, processes):
    """In place of the worker processes, which are slow to start and have tests of their own."""
    report = SimpleNamespace(share=lambda done: None, say=say)
    faults = [text for _, text in (workers._attempt(task, report) for task in tasks) if text]
    for fault in faults:
        complain(fault)
    return len(tasks) - len(faults), len(faults)


@pytest.fixture
def track(tmp_path, monkeypatch, capfd):
    """Runs `track` in a folder that holds in/a.mp4. Gives its exit status and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "run_tasks", run_here)
    Path("in").mkdir()
    write_video(Path("in/a.mp4"), numbered(2))

    def run(line="in -o out", ignore="No face was found.*\n"):
        monkeypatch.setattr(sys, "argv", ["aomtrack", "track", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, re.sub(ignore, "", capfd.readouterr().err)

    return run


def photo(path, image=None):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, next(numbered(1)) if image is None else image)


def results(pattern="*.csv"):
    return sorted(path.relative_to("out").as_posix() for path in Path("out").rglob(pattern))


@pytest.mark.parametrize("format", ["csv", "npz"])
def test_a_rerun_redoes_a_result_whose_input_or_options_changed(track, format):
    line = f"in -o out --format {format}"
    assert track(line) == (0, "1 done.\n")
    os.utime("in/a.mp4", (1, 1))
    assert "0 done, 1 finished before" in track(line)[1]
    write_video(Path("in/a.mp4"), numbered(3))
    assert track(line) == (0, "1 done.\n")
    assert len((pd.read_csv if format == "csv" else np.load)(f"out/a.{format}")["frame"]) == 3
    assert track(f"{line} --smoothing 0") == (0, "1 done.\n")
    assert "0 done" in track(f"{line} --smoothing 0")[1]


def test_a_rerun_redoes_a_result_whose_model_or_version_changed(track, monkeypatch):
    track()
    model = load_model()
    save_model(replace(model, head=model.head._replace(points=model.head.points * 1.01)), "other.npz")
    assert track("in -o out --model other.npz")[1] == track()[1] == "1 done.\n"
    monkeypatch.setattr(provenance, "_version", lambda: "99")
    assert track()[1] == "1 done.\n"


def test_a_rerun_notices_new_photos_and_photos_of_the_same_size_and_date(track):
    photo("in/album/1.bmp")
    track()
    photo("in/album/2.bmp")
    assert "1 done, 1 finished before" in track()[1] and len(pd.read_csv("out/album.csv")) == 2
    before = Path("in/album/2.bmp").stat()
    photo("in/album/2.bmp", 255 - next(numbered(1)))
    os.utime("in/album/2.bmp", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "1 done, 1 finished before" in track()[1]
    assert "1 done, 1 finished before" in track("in -o out --fps 10")[1]


@posix
def test_a_link_to_a_new_file_keeps_its_result_name(track):
    for count in (3, 4):
        Path("in/a.mp4").unlink()
        Path("in/a.mp4").symlink_to(write_video(Path(f"{count}.mp4").absolute(), numbered(count)))
        assert track()[0] == 0 and results() == ["a.csv"] and len(pd.read_csv("out/a.csv")) == count


@pytest.mark.parametrize("format", ["csv", "npz"])
def test_a_file_that_is_not_ours_is_a_failure_and_is_not_touched(track, format):
    Path("out").mkdir()
    (path := Path(f"out/a.{format}")).write_text("theirs")
    line = f"in -o out --format {format}"
    status, said = track(line)
    assert status == 1 and "no record that aomtrack made it" in said and path.read_text() == "theirs"
    assert track(f"{line} --force")[0] == 0
    if format == "csv":
        path.write_text("corrected")
    else:
        np.savez(path, **dict(np.load(path)) | {"frame": np.zeros(2)})
    edited = path.read_bytes()
    status, said = track(f"{line} --smoothing 0")
    assert status == 1 and "was changed after" in said and path.read_bytes() == edited


def test_every_result_says_how_it_was_made(track):
    track("in/a.mp4 -o a.csv --video a.mkv --fov 50")
    track("in/a.mp4 -o a.npz --fov 50")
    records = [json.loads(Path(f"a.{kind}.aomtrack.json").read_text()) for kind in ("csv", "mkv")]
    for record in (*records, json.loads(str(np.load("a.npz")["provenance"]))):
        assert record["options"]["fov"] == 50 and record["aomtrack"] and len(record["model"]) == 64
        assert record["input"]["sha256"] == provenance._file_digest(Path("in/a.mp4"))


@posix
def test_a_batch_tracks_whatever_can_be_read_and_names_the_rest(track):
    Path("elsewhere").mkdir()
    for name in ("in/b.MOD", "in/no_suffix", "in/p1.tracked.mp4", "elsewhere/c.mp4"):
        shutil.copy("in/a.mp4", name)
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/loop.mp4").symlink_to("loop.mp4")
    for name in ("notes.txt", *(f"{number}.pts" for number in range(11))):
        Path("in", name).write_text("text")
    status, said = track()
    assert results() == ["a.csv", "b.csv", "linked/c.csv", "no_suffix.csv", "p1.tracked.csv"]
    assert "Skipped in/notes.txt" in said and "Skipped 11 files in/*.pts" in said
    assert status == 1 and "in/loop.mp4" in said and "5 done, 1 failed" in said


def test_our_own_results_are_not_inputs(track):
    track("in -o in --video in")
    skipped, summary = track("in -o in --video in")[1].splitlines()
    assert "a.tracked.mp4 (an annotated video" in skipped and summary.startswith("0 done, 1 finished")


def test_one_table_holds_the_photos_of_sub_folders(track):
    photo("photos/1.png")
    photo("photos/day2/1.png")
    assert track("photos -o all.csv")[0] == 0
    assert [Path(name).parts[1:] for name in pd.read_csv("all.csv").file] == [("1.png",), ("day2", "1.png")]
    assert "day2 (a sub-folder)" in track("photos -o frames.csv --fps 10")[1]


@posix
def test_the_longest_names_work(track):
    for name in ("x" * 251, "x" * 250 + "y", "é" * 123):
        shutil.copy("in/a.mp4", f"in/{name}.mp4")
    line = "in -o out --format jsonl --video out"
    assert track(line) == (0, "4 done.\n") and len(results("*.jsonl")) == len(results("*.mp4")) == 4
    assert "0 done, 4 finished before" in track(line)[1]


@pytest.mark.parametrize("output", ["all.csv", "out"])
def test_faces_left_out_of_photos_are_told_once(track, output):
    for name in ("1", "2"):
        photo(f"photos/{name}.png", cv2.hconcat([faces(1)[0]] * 2))
    said = track(f"photos -o {output} --max-faces 1")[1]
    assert said.count("left out") == 1 and "--max-faces raises the limit" in said
    assert "left out" not in track(f"photos -o {output} --force")[1]


@pytest.mark.parametrize("output", ["a.csv", "out"])
def test_faces_left_out_of_a_video_are_told_once(track, monkeypatch, output):
    monkeypatch.setattr(Tracker, "left_out", property(lambda _: 3, lambda *_: None), raising=False)
    said = track(f"in/a.mp4 -o {output} --max-faces 2")[1]
    assert said.count("a.mp4: some faces were left out, as only the largest 2 are tracked") == 1


def behave(report, how):
    if how == "crash":
        os._exit(9)
    if how == "interrupted":
        signal.raise_signal(signal.SIGINT)
    if how in ("fault", "bug"):
        raise AomtrackError("bad input") if how == "fault" else KeyError("oops")


def test_a_task_fails_alone_and_ctrl_c_does_not_reach_a_worker(capfd):
    tasks = [workers.Task(how, 1, behave, (how,)) for how in ("fault", "bug", "crash", "interrupted", "fine")]
    assert workers.run_tasks(tasks, 1) == (2, 3)
    said = capfd.readouterr().err
    assert "bad input" in said and "bug: KeyError" in said and "crash: its process ended with code 9" in said


STUCK = """
import os, time
from aomtrack_cli import workers
workers.STOP_TIMEOUT = 0.1
def stuck(report):
    print(os.getpid(), flush=True)
    time.sleep(60)
if __name__ == "__main__":
    workers.run_tasks([workers.Task("stuck", 1, stuck)], 1)
"""


@posix
@pytest.mark.parametrize("ending", ["SIGKILL", "SIGINT"])
def test_a_stuck_worker_ends_with_its_parent(tmp_path, ending):
    (tmp_path / "stuck.py").write_text(STUCK)
    with subprocess.Popen([sys.executable, tmp_path / "stuck.py"], stdout=subprocess.PIPE) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.send_signal(getattr(signal, ending))

        def ended():
            try:
                return worker.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        wait_until(ended)


def test_the_summary_has_every_input_also_after_a_rerun(track):
    write_video(Path("in/face.mp4"), faces(3))
    Path("in/bad.mp4").write_bytes(b"words")
    for _ in range(2):
        status, messages = track(ignore="")
        assert status == 1 and "No face was found in 1 " in messages
        table = pd.read_csv("out/summary.tsv", sep="\t", index_col="input").rename(
            lambda name: Path(name).stem
        )
        assert table.loc["a", ["frames", "people", "share_with_face", "fault"]].tolist() == [
            2,
            0,
            0,
            "no face",
        ]
        assert table.loc["face", ["frames", "people", "share_with_face"]].tolist() == [3, 1, 1]
        assert table.mean_confidence["face"] > 0.5 and pd.isna(table.fault["face"])
        assert "bad.mp4" in table.fault["bad"]

    Path("out/summary.tsv").write_text("my own notes")
    assert "not a summary" in track()[1] and Path("out/summary.tsv").read_text() == "my own notes"
