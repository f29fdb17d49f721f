import cv2
import numpy as np
import pytest
from gui_driver import LEFT
from PyQt6.QtCore import QPoint, QPointF, QRectF
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QSlider

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack.landmarks import as_points, eye_span, nme
from aomtrack.sources.demo import DemoSource
from aomtrack_gui.session.images import inside_images
from aomtrack_gui.session.shape_modes import named_modes
from aomtrack_gui.views.canvas import Surface
from aomtrack_gui.views.painter import bounds, qpoints
from aomtrack_gui.views.viewport import Viewport


def centre_of_brightness(image):
    rows, columns = np.indices(image.shape)
    return np.array([np.average(columns, weights=image), np.average(rows, weights=image)])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(("width", "height", "ratio"), [(400, 300, 1), (333, 700, 1.5), (901, 257, 2)])
def test_a_point_is_drawn_on_its_own_pixel(application, width, height, ratio, mirrored):
    picture = np.zeros((30, 40, 4), np.uint8)
    picture[..., 3] = picture[11, 7] = 255
    viewport = Viewport.fitting(bounds(picture), QRectF(0, 0, width, height), mirrored)
    place = viewport.to_widget(np.array([[7.0, 11.0]]))
    centres = []
    for draw in (
        lambda painter: painter.picture(picture, viewport),
        lambda painter: painter.dots(qpoints(place), "white", 3),
        lambda painter: painter.frame(picture[..., :3].copy(), viewport, bounds(picture)),
        lambda painter: painter.lines(place, np.zeros((1, 2), np.int64), np.ones(1), "white", 6),
    ):
        surface = Surface(width, height, ratio)
        with surface.painting() as painter:
            draw(painter)
        centres.append(centre_of_brightness(surface.bgra[..., 1]))
    assert np.ptp(centres, axis=0).max() < 0.3
    assert viewport.to_image(QPointF(*place[0])) == pytest.approx([7, 11])


@pytest.mark.parametrize("size", [(1, 1), (37, 23), (130, 90)])
def test_a_frame_is_scaled_as_opencv_scales_it(application, size):
    bgr, surface = (
        np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8),
        Surface(3 * size[0], 3 * size[1]),
    )
    with surface.painting() as painter:
        painter.frame(bgr, Viewport(bounds(bgr), bounds(surface.bgra), mirrored=True), bounds(bgr))
    expected = cv2.resize(bgr, None, fx=3, fy=3)[:, ::-1]
    assert cv2.absdiff(surface.bgra[..., :3], expected).max() <= 3 and (surface.bgra[..., 3] == 255).all()


def test_lines_cover_by_distance_once_and_stay_in_their_clip(application):
    ends = np.array([(5.2, 6.1), (30.5, 19.0), (8.0, 19.0), (np.nan, 3), (1e30, -np.inf)])
    surface = Surface(40, 30)
    with surface.painting() as painter, painter.clipped(QRectF(0, 0, 25, 99)):
        painter.lines(ends, np.array([(0, 1), (1, 2), (1, 0), (3, 3), (4, 4)]), np.full(5, 0.5), "white", 3)
    pixels, (a, b, c) = np.arange(40) + 0.5 + 1j * (np.arange(30)[:, None] + 0.5), ends[:3] @ (1, 1j)
    path = np.r_[np.linspace(a, b, 500), np.linspace(b, c, 500)]
    expected = 127.5 * (2 - abs(pixels[..., None] - path).min(axis=-1)).clip(0, 1) * (pixels.real < 25)
    assert abs(surface.bgra[..., 0] - expected).max() < 3 and not surface.coverage.any()


def test_each_part_of_the_overlay_has_its_switch(launch):
    app = launch("demo").paused_on(0)
    for key in ("P", "C", "I", "Shift+A"):
        app.press(key)
    bare = app.window.picture_area.snapshot()
    for entry in ("Points", "Contours", "Mesh", "Id and", "Head axes", "Pupils"):
        app.choose(app.window.menus.overlay, entry)
        assert (app.window.picture_area.snapshot() != bare).any(axis=2).sum() > 20
        app.choose(app.window.menus.overlay, entry)
        assert np.array_equal(app.window.picture_area.snapshot(), bare)


def test_a_key_searches_afresh(launch, monkeypatch):
    resets, reset = [], aomtrack.Tracker.reset
    app = launch("demo").paused_on(2)
    monkeypatch.setattr(aomtrack.Tracker, "reset", lambda tracker: resets.append(reset(tracker)))
    before = app.display_frame
    app.press("R")
    app.until(lambda: app.display_frame is not before)
    assert len(resets) == 1 and app.index == 2 and app.display_frame.face


def test_the_inside_is_worked_out_only_while_it_is_shown(launch):
    app = launch("demo").paused_on(0)
    assert app.display_frame.extra is None
    app.choose(app.window.menus.presentation, "What the model sees")
    app.until(lambda: app.display_frame.extra)
    assert all(image.std() > 10 for image in app.display_frame.extra)
    app.press("1")
    app.until(lambda: app.display_frame.extra is None)


def test_a_hand_over_the_face_is_an_outlier_region(application):
    demo = DemoSource()
    image, points = demo.render(0), demo.truth(0)
    covered = image.copy()
    left, top = points[[2, 29], [0, 1]].astype(int)
    right, bottom = points[[30, 8], [0, 1]].astype(int)
    clutter = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, image.shape, np.uint8), (0, 0), 3)
    covered[top:bottom, left:right] = cv2.normalize(clutter, None, 0, 255, cv2.NORM_MINMAX)[
        top:bottom, left:right
    ]

    def orange(picture):
        agreement = inside_images(picture, points, aomtrack.load_model()).agreement.astype(int)
        return agreement[..., 2] - agreement[..., 0] > 60

    clear, hidden = orange(image), orange(covered)
    assert clear.sum() == 0 and hidden.mean() > 0.03
    assert centre_of_brightness(hidden & ~clear)[0] < hidden.shape[1] / 2


def test_a_frozen_fit_is_stepped_through_and_converges_after_a_drag(launch):
    app = launch("demo").tracking()
    app.press("F")
    stepper, area = app.view.stepper, app.window.picture_area
    app.settle()
    app.until(lambda: stepper.curve)
    face = stepper.display_frame.face
    assert app.session.player.paused.value and nme(stepper.curve.shapes[0], face.points) > 10
    app.click("The tracker's own")
    app.until(lambda: stepper.curve)
    assert np.array_equal(stepper.curve.shapes, as_points(face.convergence.shapes))
    for key, iteration in (("Right", 1), ("Right", 2), ("Left", 1)):
        app.press(key)
        assert np.array_equal(stepper.shape, stepper.curve.shapes[iteration])

    grip = app.on_screen(face.points[30])
    drop = app.on_screen(face.points[30] + 0.25 * eye_span(face.points))
    QTest.mousePress(area, LEFT, pos=grip)
    QTest.mouseMove(area, drop)
    assert nme(stepper.shape, face.points) > 25
    QTest.mouseRelease(area, LEFT, pos=drop)
    app.until(lambda: stepper.playhead.position.value > 0)
    assert nme(stepper.curve.shapes[0], face.points) > 25
    assert nme(stepper.curve.shapes[-1], face.points) < 4

    app.click("Unfreeze")
    assert not app.session.player.paused.value and not stepper.playhead.playing.value


@pytest.mark.parametrize("fitter", ["cascade", "project-out"])
def test_the_convergence_plot_tells_stages_from_iterations(launch, fitter):
    app = launch("demo", config=aomtrack.TrackerConfig(fitter=fitter)).paused_on(1)
    fit, panel = app.display_frame.face.convergence, app.window.panels[1]
    panel.refresh()
    _, stages, iterations = (curve.y[::2] for curve in panel.plot.curves)
    assert (fit.stages > 0) == (fitter == "cascade") and len(stages) == fit.stages
    assert 10 ** np.r_[stages, iterations] == pytest.approx(fit.steps.clip(0.01, 10**1.5), abs=1e-6)
    *counts, verdict = app.figures("Convergence")
    assert [int(words.split()[0]) for words in counts] == [fit.stages, fit.iterations]
    assert verdict.startswith("Converged" if fit.converged else "Not converged")


def test_sliders_move_the_shape_along_its_modes(launch):
    app = launch("demo").tracking()
    app.press("4")
    modes, model = app.view.modes, app.session.setup.model.value.shape
    assert any(modes.weights.value)  # They follow the face.
    app.click("Mean")
    assert modes.shape(model) == pytest.approx(model.mean)
    slider = app.window.menus.view_bars[app.view.name].findChildren(QSlider)[1]
    QTest.mouseClick(slider, LEFT, pos=QPoint(slider.width() - 3, slider.height() // 2))
    assert modes.weights.value[1] > 0
    weight = modes.weights.value[1] * named_modes(model)[1][1]
    assert modes.shape(model) == pytest.approx(
        model.mean + weight * model.deviations[5] * model.basis[5], abs=1e-5
    )


def test_every_fitter_is_in_the_menu_and_switches_live(launch):
    app = launch("demo").paused_on(0)
    tracker = app.session.player.pipeline.value.tracker
    for name in reversed(FITTER_NAMES):
        app.choose(app.window.menus.fitter, name)
        app.until(lambda name=name: tracker.config.fitter == name)
    app.press("T")
    app.until(lambda: tracker.config.fitter == FITTER_NAMES[1])


def test_two_fitters_run_side_by_side_on_the_same_frames(launch):
    app = launch("demo").tracking()
    app.press("5")
    app.until(
        lambda: (
            app.display_frame.comparisons
            and app.display_frame.comparisons[0].faces
            and app.session.feed.reading.comparisons
        )
    )
    own, (comparison,) = app.display_frame.result, app.display_frame.comparisons
    assert comparison.frame is own.frame and comparison.fit_time > 0
    assert 0 < nme(comparison.faces[0].points, own.faces[0].points) < 15
    app.press("1")
    app.until(lambda: not app.display_frame.comparisons)


def test_every_view_paints_with_no_face_and_at_the_smallest_size(launch, tmp_path):
    cv2.imwrite(str(tmp_path / "dot.png"), np.full((1, 1), 200, np.uint8))
    app = launch(tmp_path / "dot.png")
    app.until(lambda: app.display_frame and app.display_frame.result.fit_time)
    app.window.resize(1, 1)
    for view in app.window.views.all.values():
        app.press(view.key)
        assert app.view is view
        app.settle()
        assert (app.window.picture_area.snapshot()[..., :3] == 200).all(axis=2).mean() > 0.05


def test_a_very_large_photo_is_reduced_and_stays_under_its_landmarks(launch, tmp_path):
    photo = np.full((1001, 5301), 60, np.uint8)
    photo[700:800, 4000:4100] = 255
    cv2.imwrite(str(tmp_path / "wide.png"), photo)
    app = launch(tmp_path / "wide.png")
    app.until(lambda: app.display_frame)
    assert app.display_frame.picture.shape[1] < 2000
    mark = app.window.picture_area.snapshot()[..., 0] > 250
    place = app.window.picture_area.viewport.to_widget(np.array([4049.5, 749.5]))
    assert centre_of_brightness(mark) + 0.5 == pytest.approx(place, abs=0.6)
