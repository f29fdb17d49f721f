"""Several faces: the primary one, pinning, and the overlay on a crowd."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from gui_driver import LEFT
from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest

import aomtrack
from aomtrack.sources.demo import DemoSource
from aomtrack_gui.session.review.review import Review
from aomtrack_gui.session.series import POSE
from aomtrack_gui.views.canvas import Surface
from aomtrack_gui.views.marks import Marks


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Two faces, as two.png and two.avi. In blocked.avi the left one is covered in frames 4 and 5."""
    folder = tmp_path_factory.mktemp("pair")
    image = np.hstack([DemoSource((320, 240)).render(index) for index in (0, 130)])
    cv2.imwrite(str(folder / "two.png"), image)
    writer = cv2.VideoWriter(str(folder / "two.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 240))
    for _ in range(90):
        writer.write(image)
    writer.release()
    writer = cv2.VideoWriter(str(folder / "blocked.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 30, (640, 240))
    for index in range(8):
        writer.write(
            np.where((np.arange(640) < 320)[:, None] & (index in (4, 5)), 90, image).astype(np.uint8)
        )
    writer.release()
    return folder


def paused_on_both(app):
    app.until(lambda: app.display_frame and len(app.display_frame.result.faces) == 2)
    app.until(lambda: app.session.review.percent.value is None)  # New lanes resize the picture.
    app.session.player.set_paused(True)
    app.settle()
    return app.display_frame.result.faces


def press(app, key):
    app.press(key)
    app.settle()


@pytest.mark.parametrize("name", ["two.png", "two.avi"])
def test_a_click_pins_a_face_and_another_unpins_it(launch, pair, name):
    app = launch(pair / name)
    _, other = paused_on_both(app)
    app.press("M")
    app.press("I")  # The pin shows without labels too.

    def click():
        QTest.mouseClick(app.window.picture_area, LEFT, pos=app.on_screen(other.points[30]))
        app.settle()

    click()
    if name == "two.avi":
        press(app, "Right")
    assert app.display_frame.face.id == other.id and f"Face {other.id} stays primary" in app.indicators
    pinned = app.window.picture_area.snapshot()
    click()
    assert app.display_frame.pinned is None and "primary" not in "".join(app.indicators)
    assert (app.window.picture_area.snapshot() != pinned).any()


def test_keys_pin_each_face_in_turn_and_unpin(launch, pair):
    app = launch(pair / "two.avi")
    first, second = paused_on_both(app)
    for face in (first, second, first):
        press(app, "N")
        assert app.display_frame.face.id == app.display_frame.pinned == face.id
    press(app, "U")
    assert app.display_frame.pinned is None and not app.window.commands.unpin.isEnabled()

    press(app, "N")
    app.session.messages.current.set(None)
    press(app, "R")
    assert app.display_frame.pinned is None and "automatically" in app.message


def test_compare_follows_the_pinned_person_on_both_sides(launch, pair):
    app = launch(pair / "two.png")
    paused_on_both(app)
    for key in "5NN":
        press(app, key)
    own, other = app.display_frame.face, app.display_frame.comparisons[0].primary
    assert own.id == 1 and np.abs(own.points - other.points).mean() < 10


def test_nothing_jumps_to_a_bystander_while_the_primary_face_is_hidden(launch, pair, monkeypatch):
    monkeypatch.setattr(Review, "_track", lambda self: None)  # As for a camera.
    app = launch(pair / "two.avi")
    primary, _ = paused_on_both(app)
    press(app, "2")
    press(app, "Right")
    update, history = aomtrack.Tracker.update, app.session.feed.history
    with monkeypatch.context() as patch:
        patch.setattr(
            aomtrack.Tracker, "update", lambda *args: [face for face in update(*args) if not face.primary]
        )
        press(app, "Right")
    shown = app.display_frame
    assert len(shown.result.faces) == 1 and shown.face is None and shown.extra is None
    assert np.isnan(history.trace(POSE).read()[1][:, -1]).all()
    assert "The primary face is hidden" in app.indicators
    app.until(lambda: app.figures("Head pose") == ["Primary face hidden"])

    press(app, "Right")
    assert app.display_frame.face.id == primary.id and app.display_frame.extra
    assert len(history.trace(POSE).read()[0]) > 2
    for key in ("N", "N", "Right"):
        press(app, key)
    assert len(history.trace(POSE).read()[0]) == 1  # Another person's plot starts afresh.


def test_a_pinned_person_is_awaited_while_covered(launch, pair):
    app = launch(pair / "blocked.avi").paused_on(3)
    left = min(app.display_frame.result.faces, key=lambda face: face.box[0])
    app.session.toggle_pin(left.id)
    press(app, "Right")
    assert len(app.display_frame.result.faces) == 1 and app.display_frame.face is None
    assert f"Face {left.id} stays primary, and is out of view" in app.indicators
    for _ in range(3):
        press(app, "Right")
    assert app.display_frame.face.id == left.id


@pytest.mark.parametrize("name", ["two.png", "two.avi"])
def test_it_says_how_many_faces_were_left_out(launch, pair, name):
    app = launch(pair / name, config=aomtrack.TrackerConfig(max_faces=1)).tracking()
    app.until(lambda: "1 face left out: the limit is 1" in app.indicators)
    assert len(app.display_frame.result.faces) == 1


@pytest.mark.parametrize("draw", [Marks.contours, Marks.dots])
def test_hidden_points_are_faint_but_drawn(application, draw):
    points = DemoSource().truth(0)
    middle = round(points[30, 0])

    def halves(visibility):
        surface = Surface(640, 480)
        with surface.painting() as canvas:
            draw(Marks(canvas, points, visibility.astype(np.float32)), "white")
        screen = surface.bgra
        return np.array([screen[:, : middle - 20, 1].sum(), screen[:, middle + 20 :, 1].sum()], float)

    left, right = halves(points[:, 0] > middle) / halves(np.ones(68))
    assert 0.1 < left < 0.35 and right > 0.95


def test_the_overlay_takes_its_fading_from_the_face(launch):
    app = launch("demo").paused_on(0)
    shown, clear = app.display_frame, app.window.picture_area.snapshot()
    hidden = replace(shown.face, visibility=np.zeros(68, np.float32))
    app.session.feed.display_frame.set(replace(shown, result=replace(shown.result, faces=[hidden])))
    assert (app.window.picture_area.snapshot() != clear).any(axis=2).sum() > 500


def test_any_column_is_plotted_for_two_people_live_and_over_the_whole_file(launch, pair):
    app = launch(pair / "two.avi")
    faces, panel = paused_on_both(app), app.panel("Any column")
    app.choose(app.window.menus.panels, "Any column")
    app.session.settings.plotted_column.set("x_30")
    shift = Qt.KeyboardModifier.ShiftModifier
    QTest.mouseClick(app.window.picture_area, LEFT, shift, app.on_screen(faces[1].points[30]))
    noses = pytest.approx([face.points[30, 0] for face in faces], abs=2)
    app.until(lambda: [len(curve.x) for curve in panel.plot.curves] == [90, 90])
    assert [curve.y[-1] for curve in panel.plot.curves] == noses
    assert [curve.dotted for curve in panel.plot.curves] == [False, True]
    assert app.display_frame.face.id == faces[0].id

    for key in ("Ctrl+G", "Home", "Right"):
        press(app, key)
    app.until(lambda: [len(curve.x) for curve in panel.plot.curves] == [2, 2])
    assert [curve.y[-1] for curve in panel.plot.curves] == noses
    assert panel.plot.y_axis.low < faces[0].points[30, 0] < panel.plot.y_axis.high
