import select
import socket
import struct
import threading

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from gui_driver import CLIP_FRAMES, LOST_FRAMES
from pylivelinkface import FaceBlendShape, PyLiveLinkFace

from aomtrack import jobs
from aomtrack.outputs.streams import PROTOCOLS, StreamRequest
from aomtrack_gui.session.review import review


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(10)
        yield listener


def drain(listener):
    listener.setblocking(False)
    packets = []
    try:
        while True:
            packets.append(listener.recv(4096))
    except BlockingIOError:
        return packets


@pytest.mark.parametrize("ending", ["button", "quit"])
def test_record_saves_the_video_and_an_unmirrored_csv(launch, cameras, tmp_path, ending):
    app = launch(None).tracking()
    assert not (tmp_path / "saved").exists()
    app.click("Record")
    start = app.index
    app.until(lambda: app.index > start + 10)
    assert app.session.recorder.recording.value
    if ending == "button":
        app.click("Record")
        app.until(lambda: "Saved" in app.message)
    else:
        app.quit()
    table, _, video = sorted((tmp_path / "saved").iterdir())
    rows = pd.read_csv(table)
    assert "partial" not in table.name + video.name
    assert (rows.x_36 < rows.x_45).all()
    with av.open(str(video)) as file:
        assert sum(1 for _ in file.decode(video=0)) == len(rows) > 0


def test_a_recording_that_cannot_be_written_says_why_and_tracking_goes_on(launch, cameras, tmp_path):
    (tmp_path / "saved").write_text("a file, where the folder should be")
    app = launch(None).tracking()
    app.press("Ctrl+R")
    app.until(lambda: "Cannot write" in app.message)
    assert not app.window.commands.record.isChecked()
    start = app.index
    app.until(lambda: app.index > start + 2)


def test_export_tracks_the_whole_file_and_never_overwrites_it(launch, clip, tmp_path):
    app = launch(clip).tracking()
    app.click("Export…")
    app.answer(tmp_path / "tracks")
    app.until(lambda: "Saved" in app.message)
    rows = pd.read_csv(tmp_path / "tracks.csv")
    assert rows.frame.tolist() == list(range(1, CLIP_FRAMES + 1))
    assert not rows.success[LOST_FRAMES].any() and rows.success[:10].all()
    assert app.session.export.percent.value == 100

    original = clip.read_bytes()
    app.session.export.start(clip)
    app.until(lambda: "overwrite an input" in app.message)
    assert clip.read_bytes() == original


def test_a_cancelled_export_leaves_a_partial_file(launch, clip, tmp_path, monkeypatch):
    gate, open_source = threading.Event(), jobs.open_source
    for module in (jobs, review):
        monkeypatch.setattr(
            module, "open_source", lambda location, **_: gate.wait() and open_source(location)
        )
    app = launch(clip).tracking()
    app.press("Ctrl+E")
    app.answer(tmp_path / "tracks.csv")
    app.until(app.window.export_bar.isVisible)
    app.wait(0.02)
    app.click("Cancel")
    gate.set()
    app.until(lambda: "cancelled" in app.message)
    assert not (tmp_path / "tracks.csv").exists() and not app.window.export_bar.isVisible()
    assert 0 < len(pd.read_csv(tmp_path / "tracks.partial.csv")) < CLIP_FRAMES


def test_osc_is_sent_only_while_asked_for_and_outlasts_a_change_of_source(launch, receiver, clip):
    app = launch(clip).tracking()
    app.choose(app.window.menus.output, "Stream to OSC")
    app.answer(f"127.0.0.1:{receiver.getsockname()[1]}")
    app.until(lambda: any(b"/pose/position" in packet for packet in drain(receiver)))
    app.press("Ctrl+D")
    app.tracking()
    drain(receiver)
    app.until(lambda: drain(receiver))

    app.choose(app.window.menus.output, "Stream to OSC")
    app.settle()
    drain(receiver)
    start = app.index
    app.until(lambda: app.index > start + 2)
    assert drain(receiver) == []


def test_the_centre_key_zeroes_the_pose_in_the_plot_and_for_opentrack(launch, receiver):
    app = launch("demo").paused_on(10)
    app.choose(app.window.menus.output, "Stream to opentrack")
    app.answer(f"127.0.0.1:{receiver.getsockname()[1]}")

    def next_roll():
        packets = []
        app.until(lambda: app.press("Right") or app.settle() or packets.extend(drain(receiver)) or packets)
        return struct.unpack("<6d", packets[-1])[5]

    assert abs(next_roll()) > 4
    app.press("Z")
    app.until(lambda: app.figures("Head pose")[:3] == ["Pitch +0°", "Yaw +0°", "Roll +0°"])
    assert abs(next_roll()) < 2.5


def test_the_commands_options_start_a_stream_whose_mirror_the_menu_switches(launch, receiver):
    request = StreamRequest(PROTOCOLS[3], f"127.0.0.1:{receiver.getsockname()[1]}", mirror=True)
    app = launch("demo", streams=[request]).paused_on(10)

    def next_roll():
        packets = []
        app.settle()
        drain(receiver)
        app.until(lambda: app.press("Right") or app.settle() or packets.extend(drain(receiver)) or packets)
        return PyLiveLinkFace.decode(packets[-1])[1].get_blendshape(FaceBlendShape.HeadRoll)

    mirrored = next_roll()
    app.choose(app.window.menus.output, "Mirror the Live Link avatar")
    assert mirrored * next_roll() < -0.003


def test_a_bad_address_is_refused_with_a_message(launch):
    app = launch("demo").tracking()
    app.choose(app.window.menus.output, "Stream to OSC")
    app.answer("127.0.0.1:99999")
    app.until(lambda: "99999" in app.message)
    assert not app.window.commands.streams[0].isChecked()


def test_snapshots_show_the_view_and_never_replace_each_other(launch, tmp_path):
    app = launch("demo").paused_on(0)
    app.press("S")
    app.click("Snapshot")
    app.until(lambda: len([path for path in tmp_path.glob("saved/*.png") if "partial" not in path.name]) == 2)
    for path in tmp_path.glob("saved/*.png"):
        assert np.array_equal(cv2.imread(str(path)), app.window.picture_area.snapshot()[..., :3])


def test_the_menu_chooses_what_vmc_sends(launch, receiver):
    request = StreamRequest(PROTOCOLS[2], f"127.0.0.1:{receiver.getsockname()[1]}", vmc_bones=False)
    app = launch("demo", streams=[request]).tracking()

    def comes(text):
        return bool(select.select([receiver], [], [], 0)[0]) and text in receiver.recv(4096)

    app.until(lambda: comes(b"Blink_L"))
    assert not app.window.commands.vmc_bones.isChecked()
    app.choose(app.window.menus.vmc_shapes, "ARKit")
    app.until(lambda: comes(b"EyeBlinkLeft"))
    app.choose(app.window.menus.output, "Turn the VMC")
    app.until(lambda: comes(b"LeftEye"))
