"""Reviewing a recording: whole-file tracks, corrections, results files and folders."""

import json
import shutil
import threading

import cv2
import numpy as np
import pandas as pd
import pytest
from gui_driver import CLIP_FRAMES, LEFT, LOST_FRAMES
from PyQt6.QtCore import QPoint, QPointF
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QMessageBox

import aomtrack
from aomtrack import read_results
from aomtrack.sources.demo import DemoSource
from aomtrack_cli.main import app as command
from aomtrack_gui.controls.lanes import LANE_HEIGHT
from aomtrack_gui.session.review import previews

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

    plot = app.panel("Head pose").plot
    app.until(lambda: len(plot.curves[0].x) == CLIP_FRAMES and plot.marker is not None)
    place = QPointF(plot.area.left() + 45 / (CLIP_FRAMES - 1) * plot.area.width(), plot.area.top())
    QTest.mouseClick(plot, LEFT, pos=place.toPoint())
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
    assert 0 < cv2.absdiff(preview.picture, app.display_frame.picture).mean() < 10


def test_corrections_reach_the_export_survive_a_restart_and_open_as_results(launch, pair, tmp_path):
    app = reviewed(launch(pair))
    lanes, review = app.window.lane_area.lanes, app.session.review
    first, other = (face.id for face in faces_at(app, 10))
    QTest.mouseClick(lanes, LEFT, pos=QPoint(20, LANE_HEIGHT * other + 9))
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
        assert results.names == {2: NAME} and results.columns()["face_id"].tolist() == table.face_id.tolist()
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


def test_a_folder_is_a_list(launch, pair, clip, tmp_path):
    (tmp_path / "videos").mkdir()
    for video in (clip, pair):
        shutil.copy(video, tmp_path / "videos")
    app = reviewed(launch(tmp_path / "videos"))
    assert app.window.video_list.list.count() == 2 and app.session.player.title == clip.name
    app.press("Ctrl+Down")
    faces_at(reviewed(app), 10)
    app.press("Ctrl+T")
    assert faces_at(app, 15)[0].id == 2


def track(*arguments):
    assert not command(["track", *map(str, arguments)], standalone_mode=False)


def test_two_windows_keep_each_others_corrections(launch, pair, tmp_path):
    one, other = reviewed(launch(pair)), reviewed(launch(pair))
    one.session.editor.name(0, "Ann")
    assert read_results(export(other, tmp_path / "out.csv")).names == {0: "Ann"}
    other.session.editor.name(1, "Bo")
    one.session.editor.undo()
    one.session.editor.undo()
    assert one.message == "There is nothing to undo" and one.session.review.finished.results.names == {
        1: "Bo"
    }
    other.session.editor.take_up_others()
    assert other.session.review.finished.results.names == {1: "Bo"}


def test_editing_results_changes_only_the_edit_and_the_video_gets_it(launch, pair, tmp_path):
    track(pair, "-o", tmp_path / "made.csv", "--fov", 40)
    table = pd.read_csv(tmp_path / "made.csv").copy()
    table.insert(3, "condition", np.arange(len(table)) / 7)
    table.to_csv(tmp_path / "made.csv", index=False)
    app = reviewed(launch(tmp_path / "made.csv"))
    assert faces_at(app, 4)[0].pose.position[2] == pytest.approx(table.pose_Tz[8])
    app.session.editor.name(1, "NA")
    assert "empty cell" in app.message
    app.session.editor.name(1, "Bo")
    edited = pd.read_csv(export(app, tmp_path / "named.csv"))
    pd.testing.assert_frame_equal(
        edited.drop(columns="name"), pd.read_csv(tmp_path / "made.csv"), check_exact=True
    )
    assert json.loads((tmp_path / "named.csv.aomtrack.json").read_text())["options"]["fov"] == 40
    assert aomtrack.track_video(pair).names == {1: "Bo"}


def test_a_folders_export_edits_its_batch_and_the_summary_follows(launch, pair, clip, tmp_path, capfd):
    videos, results = tmp_path / "videos", tmp_path / "results"
    videos.mkdir()
    shutil.copy(pair, videos)
    track(videos, "-o", results, "--fov", 40)
    before = pd.read_csv(results / "two.csv")
    shutil.copy(clip, videos / "z.mp4")
    app = reviewed(launch(videos))

    def people_after_export():
        app.press("Ctrl+Shift+E")
        app.answer(results)
        app.until(lambda: "Wrote" in app.message)
        return pd.read_csv(results / "summary.tsv", sep="\t").people.tolist()

    app.session.editor.delete(1)
    assert people_after_export() == [1, 1]
    assert pd.read_csv(results / "two.csv").pose_Tz.tolist() == before.pose_Tz[before.face_id == 0].tolist()
    app.session.editor.undo()
    assert people_after_export() == [2, 1]
    pd.testing.assert_frame_equal(pd.read_csv(results / "two.csv"), before)
    track(videos, "-o", results, "--fov", 40)
    assert "0 done, 2 finished before" in capfd.readouterr().err
    app.session.editor.delete(1)
    export(app, results / "two.csv")
    assert pd.read_csv(results / "summary.tsv", sep="\t").people.tolist() == [1, 1]


def test_dragged_points_and_a_bad_span_are_corrections(launch, pair, tmp_path):
    app = reviewed(launch(pair))
    face = faces_at(app, 5)[0]
    app.press("Ctrl+M")
    start, end = (app.on_screen(face.points[8] + move) for move in ((0, 0), (0, 9)))
    QTest.mousePress(app.window.picture_area, LEFT, pos=start)
    QTest.mouseMove(app.window.picture_area, end)
    QTest.mouseRelease(app.window.picture_area, LEFT, pos=end)
    app.press("Return")
    app.until(lambda: "Refitted" in app.message)
    moves = faces_at(app, 5)[0].points - face.points
    assert moves[8] == pytest.approx((0, 9), abs=0.6) and np.delete(moves, 8, 0) == pytest.approx(0, abs=0.01)
    for index in (12, 10):
        faces_at(app, index)
        app.press("Ctrl+B")
    table = pd.DataFrame(aomtrack.track_video(pair).columns())
    pd.testing.assert_frame_equal(table, pd.read_csv(export(app, tmp_path / "out.csv")))
    own = table[table.face_id == face.id].set_index("frame")
    assert set(range(1, 21)) - set(own.index) == {11, 12, 13} and len(table) == 37
    assert own.y_8[6] == pytest.approx(face.points[8, 1] + 9, abs=0.6)
    app.press("Ctrl+Z")
    app.press("Ctrl+Z")
    assert np.array_equal(faces_at(app, 5)[0].points, face.points) and len(faces_at(app, 11)) == 2
