"""Reviewing a recording: whole-file tracks, corrections, results files and folders."""

import shutil
import threading
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
import pytest
from gui_driver import CLIP_FRAMES, LEFT, LOST_FRAMES
from PyQt6.QtCore import QPoint, QPointF
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QMessageBox

from aomtrack.errors import AomtrackError
from aomtrack.outputs.cells import plain_text
from aomtrack.sources.demo import DemoSource
from aomtrack_gui.panels.traces import TracePanel
from aomtrack_gui.session.review import previews, tracks
from aomtrack_gui.session.review.packing import Packer
from aomtrack_gui.session.review.results import read_results

NAME = '=1+1, "Zoë"'


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    path = tmp_path_factory.mktemp("pair") / "two.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 240))
    image = np.hstack([DemoSource((320, 240)).render(index) for index in (0, 130)])
    for index in range(20):
        writer.write(np.roll(image, index, axis=1))
    writer.release()
    return path


def reviewed(app):
    app.until(lambda: app.session.review.finished)
    app.session.player.set_paused(True)
    app.settle()
    return app


def faces_at(app, index):
    app.session.player.seek(index)
    app.settle()
    assert app.index == index
    return app.display_frame.result.faces


def export(app, path):
    app.session.export.start(path)
    app.until(lambda: app.session.export.path.value is None)
    assert app.message == f"Saved {path}"
    return path


def assert_shows(app, table, indices):
    for index in indices:
        rows, faces = table[(table.frame == index + 1) & (table.success == 1)], faces_at(app, index)
        assert [(face.id, face.primary) for face in faces] == list(
            zip(rows.face_id, rows.primary, strict=True)
        )
        shown = np.reshape([face.points.T for face in faces], (-1, 136))
        assert np.allclose(shown, rows.loc[:, "x_0":"y_67"], atol=0.006, rtol=0)


def test_scrubbing_shows_the_export_and_keys_and_plots_seek(launch, clip, tmp_path):
    app = reviewed(launch(clip))
    assert not any(tmp_path.iterdir())
    assert_shows(app, pd.read_csv(export(app, tmp_path / "out.csv")), (50, 35, 12, 11))
    app.press("G")
    app.until(lambda: app.index == LOST_FRAMES.start)
    app.press("Shift+G")
    assert app.message == "No earlier gap"

    panel = next(each for each in app.window.panels if isinstance(each, TracePanel) and each.watched)
    app.until(lambda: panel.whole_file.course is app.session.review.course.value)
    assert len(panel.curves[0].getData()[0]) == CLIP_FRAMES
    place = panel.plot.mapFromScene(panel.plot.getViewBox().mapViewToScene(QPointF(45, 0.5)))
    QTest.mouseClick(panel.plot.viewport(), LEFT, pos=place)
    app.until(lambda: app.index == 45)


def test_a_slow_seek_shows_a_preview_and_no_earlier_frame_after_it(launch, pair, monkeypatch):
    monkeypatch.setattr(previews, "MIN_FRAME_PIXELS", 0)
    app = reviewed(launch(pair))
    source, entered, gate, seen = app.session.player.source.value, threading.Event(), threading.Event(), []
    faces_at(app, 12)
    seek = source.seek
    monkeypatch.setattr(source, "seek", lambda index: (entered.set(), gate.wait(), seek(index)))
    app.session.player.seek(3)
    app.until(entered.is_set)
    app.session.player.seek(17)
    app.until(lambda: app.index == 17)
    preview = app.display_frame
    app.session.feed.display_frame.connect(lambda shown: shown and seen.append(shown.result.frame.index))
    gate.set()
    app.settle()
    assert set(seen) == {17} and np.array_equal(preview.face.points, app.display_frame.face.points)
    assert 0 < cv2.absdiff(preview.bgra, app.display_frame.bgra).mean() < 10


def test_corrections_reach_the_export_survive_a_restart_and_open_as_results(launch, pair, tmp_path):
    app = reviewed(launch(pair))
    lanes, review = app.window.lane_area.lanes, app.session.review
    first, other = (face.id for face in faces_at(app, 10))
    QTest.mouseClick(lanes, LEFT, pos=QPoint(20, 18 * other + 9))
    app.settle()
    app.press("Ctrl+T")
    assert review.finished.frames_of == {first: 20, other: 10, 2: 10}
    app.session.editor.merge(first, 2)
    assert "both in frame 11" in app.message
    app.press("Ctrl+J")
    app.click("OK")
    assert review.finished.frames_of == {first: 20, 2: 20}
    app.settle()
    app.press("Del")
    assert [(face.id, face.primary) for face in faces_at(app, 3)] == [(2, True)]
    app.press("Ctrl+Z")
    app.session.editor.choose_subject(2)
    app.settle()
    app.press("F2")
    app.answer(NAME)
    app.quit()

    # Renamed, and exported before the review has finished.
    app = launch(shutil.copy(pair, tmp_path / "moved.avi"))
    app.session.review.percent.connect(
        lambda percent: percent == 0 and app.session.export.start(tmp_path / "out.csv")
    )
    app.until((tmp_path / "out.csv").exists)
    table = pd.read_csv(tmp_path / "out.csv")
    assert table.face_id.tolist() == [2, first] * 20 and table.primary.tolist() == [1, 0] * 20
    assert set(table.name[::2]) == {f"'{NAME}"} and table.name[1::2].isna().all()
    assert_shows(reviewed(app), table, (19, 0))

    for suffix in ("npz", "jsonl"):
        results = read_results(export(app, tmp_path / f"out.{suffix}"))
        assert results.names == {2: NAME} and results.ids.tolist() == table.face_id.tolist()
    app.session.sources.open(str(tmp_path / "out.csv"))
    assert_shows(reviewed(app), table, (7,))
    assert app.session.review.label(2) == NAME and app.session.player.title == "moved.avi"


def test_the_calibration_goes_with_the_subject_and_the_pin(launch, pair):
    app = reviewed(launch(pair))
    first, other = (face.id for face in faces_at(app, 10))
    app.press("Z")
    reviewed(app).session.editor.choose_subject(other)

    def calibrated():
        return [face.id for face in faces_at(app, 10) if face.calibration]

    assert calibrated() == [other]
    app.session.toggle_pin(first)
    assert calibrated() == [first]


def test_corrections_that_cannot_be_saved_are_not_lost_without_a_question(launch, pair, tmp_path):
    (tmp_path / "corrections").write_text("in the way")
    app = reviewed(launch(pair))
    app.press("Del")
    assert "not saved" in app.message
    app.session.player.reopen()
    assert len(reviewed(app).session.review.finished.frames_of) == 1
    assert not app.window.close() and "two.avi" in app.window.findChild(QMessageBox).text()
    app.click("Go back")
    (tmp_path / "corrections").unlink()
    assert app.window.close() and len(list(tmp_path.glob("corrections/*.json"))) == 1


def test_a_folder_is_a_list_and_ids_hold_past_the_memory_limit(launch, pair, clip, tmp_path, monkeypatch):
    monkeypatch.setattr(tracks, "MAX_PACKED_BYTES", 1)
    (tmp_path / "videos").mkdir()
    for video in (clip, pair):
        shutil.copy(video, tmp_path / "videos")
    app = reviewed(launch(tmp_path / "videos"))
    assert app.window.video_list.list.count() == 2 and app.session.player.title == clip.name
    app.press("Ctrl+Down")
    faces_at(reviewed(app), 10)
    app.press("Ctrl+T")
    assert faces_at(app, 15)[0].id == 2 and app.session.review.finished.tracks.is_full


@pytest.mark.parametrize("suffix", ["csv", "npz", "jsonl"])
def test_a_file_that_is_not_results_is_named(tmp_path, suffix):
    (path := tmp_path / f"notes.{suffix}").write_text("a,b\n1,2\n")
    with pytest.raises(AomtrackError, match="notes"):
        read_results(path)


def test_names_stay_text_in_a_spreadsheet():
    risky = ["=A1", "+1", "-2", "@x", "007", "1/2", "TRUE", "May 5", "'a"]
    assert [plain_text(name) for name in risky] == [f"'{name}" for name in risky]
    assert [plain_text(name) for name in ("May", "Zoë", "P07")] == ["May", "Zoë", "P07"]


@dataclass(frozen=True)
class Anything:
    small: np.ndarray
    large: np.ndarray
    opaque: object


def test_packing_carries_any_field_and_shares_what_is_large():
    packer, first = Packer(), Anything(np.arange(4.0), np.zeros(10_000), lambda: None)
    packed = [packer.pack([replace(first, small=first.small + number)]) for number in range(3)]
    (last,) = packer.unpack(packed[2])
    assert last.small.tolist() == [2, 3, 4, 5] and last.small.dtype == np.float64
    assert last.large is first.large and last.opaque is first.opaque and len(packed[2]) < 150
