import io
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from pylivelinkface import FaceBlendShape, PyLiveLinkFace

from aomtrack.batches.corpus import Names, gather
from aomtrack.calibration import Calibration
from aomtrack.compilation import ensure_compiled
from aomtrack.outputs import OutputError
from aomtrack.outputs.recording import Recording
from aomtrack.sources import camera, open_source
from aomtrack_cli import system
from aomtrack_cli.main import main
from aomtrack_cli.mjpeg import MjpegServer
from media import faces, numbered, wait_until, write_video


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    images = [*faces(8), *numbered(2, (320, 240))]
    return write_video(tmp_path_factory.mktemp("command") / "clip.mp4", images)


@pytest.fixture
def aomtrack(tmp_path, clip, monkeypatch, capfd):
    """Runs the command in a folder that holds clip.mp4. Gives its exit status, output and messages."""
    ensure_compiled()  # Or the first run would say that it compiles.
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["aomtrack", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capfd.readouterr()

    return run


def place(path, source):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, path))


def test_a_second_output_is_refused_and_not_dropped(aomtrack):
    status, _, said = aomtrack("track clip.mp4 -o a.csv -o b.npz")
    assert status == 2 and "once" in said and not Path("b.npz").exists()


def test_a_video_gives_the_same_csv_every_time_and_in_every_way(aomtrack):
    status, _, said = aomtrack("track clip.mp4 -o new/out.csv")
    assert status == 0 and "10 frames, 8 with a face" in said
    assert pd.read_csv("new/out.csv").success.tolist() == [1] * 8 + [0] * 2
    printed = aomtrack("track clip.mp4 -o - --video out.mp4")[1]
    # Only a file's action units can count from the person's usual face.
    assert (
        pd.read_csv(io.StringIO(printed)).loc[:, :"roll"].equals(pd.read_csv("new/out.csv").loc[:, :"roll"])
    )
    assert json.loads(aomtrack("track clip.mp4 -o - --format jsonl")[1].splitlines()[-1])["frame"] == 10


def test_the_trackers_options_reach_it(aomtrack):
    def table(options):
        return pd.read_csv(io.StringIO(aomtrack(f"track clip.mp4 -o - {options}")[1]))

    usual = table("")
    assert table("--fov 30").pose_Tz[0] > 2 * usual.pose_Tz[0]
    assert not table("--min-face 230").success.any()
    assert not table("--smoothing 10").equals(table("--smoothing 0"))
    assert not table("--fitter project-out").equals(usual)


def test_yunet_can_be_the_detector(aomtrack, shared_data):
    place("yunet.onnx", shared_data / "peers" / "face_detection_yunet_2023mar.onnx")
    assert "8 with a face" in aomtrack("track clip.mp4 --detector yunet.onnx")[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("track [red]absent.mp4 -o out.csv", "cannot read [red]absent.mp4"),
        ("track clip.mp4 -o out.csv --model absent.npz", "absent.npz"),
        ("track clip.mp4 -o out.csv --model clip.mp4", "clip.mp4"),
        ("track clip.mp4 -o out.csv --detector absent.onnx", "absent.onnx"),
        ("track clip.mp4 --video clip.mp4 --force", "overwrite an input"),
        ("track clip.mp4 -o out.mp4 --video out.mp4", "the same name"),
        ("track clip.mp4 -o clip.mp4/out.csv", "not a folder"),
        ("track clip.mp4 -o out.txt", "cannot tell what to write"),
        ("track clip.mp4 -o out.pts", "label photos"),
        ("track clip.mp4 -o out.csv --format npz", "does not match"),
        ("track clip.mp4 -o out.csv --osc :99999", "HOST:PORT"),
        ("track clip.mp4 clip.mp4 -o out.csv", "a folder"),
        ("track clip.mp4 -o out --shard 2/2", "counts from 0"),
        ("track 99 -o out.csv", "Camera 99 was not found"),
    ],
)
def test_a_fault_is_one_line_and_leaves_nothing_behind(aomtrack, monkeypatch, line, cause):
    monkeypatch.setattr(camera, "list_cameras", list)
    status, _, said = aomtrack(line)
    assert status == 1 and cause in said and said.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["clip.mp4"]


def test_a_truncated_video_keeps_its_rows_and_the_earlier_output(aomtrack):
    path = write_video(Path("cut.mp4"), numbered(40))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    Path("out.csv").write_text("earlier")
    status, _, said = aomtrack("track cut.mp4 -o out.csv --force")
    assert status == 1 and "cut short after frame" in said and "out.partial.csv" in said
    assert int(said.partition("after frame ")[2].partition(",")[0]) > 10
    assert len(pd.read_csv("out.partial.csv")) > 10 and Path("out.csv").read_text() == "earlier"


def test_photos_are_searched_one_by_one_unless_they_are_frames(aomtrack):
    Path("photos").mkdir()
    cv2.imwrite("photos/2.png", cv2.hconcat([faces(1)[0]] * 2))
    cv2.imwrite("photos/10.png", faces(1)[0])
    assert aomtrack("track photos -o out.csv")[0] == 0
    assert [Path(name).name for name in pd.read_csv("out.csv").file] == ["2.png", "2.png", "10.png"]
    assert aomtrack("track photos -o out.npz")[0] == 0
    assert np.load("out.npz")["path"].tolist() == pd.read_csv("out.csv").file.tolist()
    assert aomtrack("track photos --fps 20 --max-faces 1 -o out.csv --force")[0] == 0
    assert pd.read_csv("out.csv").timestamp.tolist() == [0, 0.05]


def test_ctrl_c_leaves_a_streamed_file_partial(aomtrack):
    write_video(Path("slow.mp4"), faces(2), times=[0, 600])
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(60)
        threading.Thread(target=lambda: receiver.recv(100) and os.kill(os.getpid(), signal.SIGINT)).start()
        status, _, said = aomtrack(f"track slow.mp4 -o out.csv --opentrack {receiver.getsockname()[1]}")
    assert status == 130 and "out.partial.csv" in said
    assert len(pd.read_csv("out.partial.csv")) == 1 and not Path("out.csv").exists()


def has_rows(path, count):
    return path.exists() and path.read_bytes().count(b"\n") > count


def test_ctrl_c_is_how_a_live_run_ends_well(aomtrack):
    def interrupt():
        wait_until(lambda: has_rows(Path("take.partial.csv"), 3))
        os.kill(os.getpid(), signal.SIGINT)

    with MjpegServer(faces(1), fps=60) as server:
        threading.Thread(target=interrupt).start()
        assert aomtrack(f"track {server.url} --record take.mp4")[0] == 0
    with open_source("take.mp4") as recording:
        assert pd.read_csv("take.csv").success.tolist() == [1] * recording.frame_count


def test_a_kill_leaves_the_rows_and_the_recording_up_to_its_last_second(tmp_path):
    with MjpegServer(faces(1)) as server:
        line = [
            sys.executable,
            "-m",
            "aomtrack_cli",
            "track",
            server.url,
            "-o",
            "out.npz",
            "--record",
            "take.mp4",
        ]
        with subprocess.Popen(line, cwd=tmp_path) as process:
            try:
                wait_until(lambda: has_rows(tmp_path / "take.partial.csv", 40) or process.poll(), 120)
            finally:
                process.kill()
    table = pd.read_csv(tmp_path / "take.partial.csv")
    assert len(pd.read_csv(tmp_path / "out.npz.partial.csv")) >= len(table)
    with open_source(tmp_path / "take.partial.mp4") as recording:
        assert recording.timestamp_of(recording.frame_count - 1) > table.timestamp.max() - 1
    with pytest.raises(OutputError, match="left from an earlier run"):
        Recording(tmp_path / "take.mp4")


def test_a_batch_goes_on_past_a_bad_file_and_a_rerun_skips_the_finished(aomtrack):
    for path in ("corpus/a/clip.mp4", "corpus/b/clip.MP4"):
        place(path, "clip.mp4")
    Path("corpus/bad.avi").write_bytes(b"")
    status, _, said = aomtrack("track corpus -o out")
    assert status == 1 and "bad.avi is empty" in said and "2 done, 1 failed" in said
    aomtrack("track clip.mp4 -o alone.csv")
    alone = Path("alone.csv").read_text()
    assert Path("out/a/clip.csv").read_text() == Path("out/b/clip.csv").read_text() == alone
    Path("corpus/bad.avi").unlink()
    assert "0 done, 2 finished before" in aomtrack("track corpus -o out")[2]
    assert "0 done, 1 finished before" in aomtrack("track corpus -o out --shard 1/2")[2]


def test_inputs_of_one_name_never_share_an_output_even_across_runs(tmp_path, clip):
    def names(*paths):
        items = gather([place(tmp_path / path, clip) for path in paths], each_image=False).items
        claims = Names(tmp_path / "out", items)
        return [claims.claim(item) for item in items]

    assert names("a/x.mp4", "b/X.mp4", "a/y.mp4", "a/y.mov", "a/z.mp4") == [
        "a/x",
        "b/X",
        "y.mp4",
        "y.mov",
        "z",
    ]
    later = [name for path in ("b/z.mp4", "c/b/z.mp4", "d/b/z.mp4") for name in names(path)]
    assert len({"z", *later}) == 4
    assert names("d/b/z.mp4", "a/z.mp4") == [later[-1], "z"]


def test_with_no_display_the_demo_is_tracked_into_a_video(aomtrack, monkeypatch, tmp_path):
    monkeypatch.setattr(system, "qt_platform", str)
    monkeypatch.setattr("aomtrack_cli.demo._default_video", lambda: tmp_path / "demo.mp4")
    monkeypatch.setattr("aomtrack.sources.demo.DURATION", 0.2)
    status, _, said = aomtrack("")
    assert status == 0 and "synthetic" in said and f"Wrote {tmp_path / 'demo.mp4'}" in said
    assert "no display" in aomtrack("gui")[2]


@pytest.mark.skipif(sys.platform != "linux", reason="Wayland is Linux's")
def test_a_wayland_display_counts_only_while_it_answers(monkeypatch, tmp_path):
    for name in ("QT_QPA_PLATFORM", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("WAYLAND_DISPLAY", "w")
    assert system.qt_platform() == ""
    with socket.create_server(str(tmp_path / "w"), family=socket.AF_UNIX):
        assert system.qt_platform() == "wayland"
    assert system.qt_platform() == ""  # The socket's file is still there.


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' wheels need no libraries")
@pytest.mark.parametrize(
    ("platform", "packages"),
    [("xcb", "libxcb-cursor0"), ("wayland", "libwayland-client0 libwayland-cursor0")],
)
def test_a_missing_system_library_gives_the_command_that_installs_it(
    aomtrack, monkeypatch, platform, packages
):
    monkeypatch.setenv("QT_QPA_PLATFORM", platform)
    monkeypatch.setattr(system, "_loads", lambda name: not name.startswith(("libxcb-cursor", "libwayland")))
    status, _, said = aomtrack("gui")
    assert status == 1 and said.endswith(f"sudo apt-get install {packages}\n")


def test_a_source_with_no_command_opens_the_window_on_it(aomtrack, monkeypatch):
    opened = []
    monkeypatch.setattr("aomtrack_cli.gui.open_window", lambda *given, **_: opened.append(given[:2]))
    place("videos/track", "clip.mp4")
    sources = ["clip.mp4", "videos", "videos/track", "1", "http://127.0.0.1/stream"]
    assert [aomtrack(f"{source} --present")[0] for source in sources] == [0] * 5
    assert opened == [(source, True) for source in sources]


def test_a_command_wins_over_a_file_of_its_name(aomtrack):
    place("track", "clip.mp4")
    assert aomtrack("track clip.mp4 -o a.csv")[0] == 0 and Path("a.csv").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("trak clip.mp4", "Did you mean 'track'"),
        ("clop.mp4", "No such file or folder: clop.mp4"),
        ("videos/", "No such file or folder: videos/"),
    ],
)
def test_a_mistyped_command_or_file_is_named(aomtrack, line, words):
    status, _, said = aomtrack(line)
    assert status == 2 and words in said


def test_fps_is_asked_of_the_camera_by_both_commands(aomtrack, monkeypatch):
    asked = []
    monkeypatch.setattr(
        camera, "open_camera", lambda *given: asked.append(given[-1]) or open_source("clip.mp4")
    )
    monkeypatch.setattr("aomtrack_cli.gui.open_window", lambda *given, **_: asked.append(given[-1]))
    assert [aomtrack(line)[0] for line in ("track 0 --fps 25", "gui --fps 50", "gui --fps 0")] == [0, 0, 2]
    assert asked == [25, 50]


def test_the_window_is_told_of_an_option_typed_at_its_default(aomtrack, monkeypatch):
    typed = []
    monkeypatch.setattr("aomtrack_cli.gui.open_window", lambda *_, given, **__: typed.append(given))
    assert [aomtrack(line)[0] for line in ("gui", "gui --fitter cascade")] == [0, 0]
    assert typed == [[], ["fitter"]]


def test_both_commands_take_streams_and_a_calibration(aomtrack, monkeypatch):
    Calibration((0.5,) * 52, (0,) * 4, (0, 0.5, 0), (0, 0, 500)).save("me.json")
    opened = []
    monkeypatch.setattr(
        "aomtrack_cli.gui.open_window", lambda *given, streams, **_: opened.append((given, streams))
    )
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(20)
        stream = f"--live-link 127.0.0.1:{receiver.getsockname()[1]}"
        yaws = []
        for options in ("", "--calibration me.json --live-link-mirror"):
            assert aomtrack(f"track clip.mp4 {stream} {options}")[0] == 0
            first, *_ = (receiver.recv(4096) for _ in range(10))
            yaws.append(PyLiveLinkFace.decode(first)[1].get_blendshape(FaceBlendShape.HeadYaw))
    assert -yaws[1] == pytest.approx(yaws[0] + 0.5, abs=0.03)
    assert aomtrack(f"gui {stream} {options}")[0] == 0
    (((_, _, config, _), (request,)),) = opened
    assert config.calibration == Calibration.load("me.json")
    assert (request.protocol.name, request.mirror) == ("live-link", True)
    for line, status, cause in (
        ("track clip.mp4 --vmc-mirror", 2, "needs"),
        ("track clip.mp4 --vmc-shapes arkit", 2, "needs"),
        ("gui --vmc 127.0.0.1:99999", 1, "HOST:PORT"),
        ("track clip.mp4 --calibration clip.mp4", 1, "calibration"),
    ):
        ended, _, said = aomtrack(line)
        assert ended == status and cause in said
