"""What an audience sees, and the tracker's settings in the window."""

import json
from dataclasses import fields, replace

import cv2
import numpy as np
import pytest
from gui_driver import pixels
from PyQt6.QtWidgets import QApplication, QCheckBox, QDialog, QDoubleSpinBox

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack.landmarks import as_complex, nme
from aomtrack.outputs.base import Result
from aomtrack.sources.base import Frame
from aomtrack.sources.demo import DemoSource
from aomtrack_gui import window
from aomtrack_gui.session.covers import CloseUp, cast_shadow, lay_patch, phase_at
from aomtrack_gui.session.display_frame import DisplayFrame
from aomtrack_gui.session.ensemble import FACE_COUNT, ROUNDS, misalign_and_solve, placed
from aomtrack_gui.session.fit_curve import FitCurve
from aomtrack_gui.session.settings import Settings
from aomtrack_gui.session.shape_modes import named_modes
from aomtrack_gui.session.stepper import knocked
from aomtrack_gui.views.headings import FITTER_LINES
from aomtrack_gui.views.shadow import ShadowTrial


def test_every_fitter_is_explained():
    assert set(FITTER_LINES) == set(FITTER_NAMES)


@pytest.mark.parametrize("channels", [slice(None), 1])
def test_the_correlation_rises_as_the_step_falls(application, channels):
    demo = DemoSource()
    image = demo.render(0)[..., channels]
    fit = aomtrack.fit(image, demo.truth(0) + 9).convergence
    curve = FitCurve.of([fit], image, aomtrack.load_model())
    assert curve.correlations[-1] == pytest.approx(fit.correlation, abs=0.03)
    assert curve.correlations[-1] > curve.correlations[0] + 0.1 and curve.moves[-1] < curve.moves[0] / 5


def close_up(index):
    demo = DemoSource()
    image = demo.render(index)
    shown = DisplayFrame(Result(Frame(image, index, 0), []), image, 0, (), None)
    return CloseUp.of(shown, demo.truth(index))


def test_a_fits_levels_and_restarts_are_marked(application):
    demo = DemoSource()
    image, start = demo.render(0), knocked(demo.truth(0), 0)
    fit = aomtrack.fit(image, start, fitter="project-out").convergence
    curve = FitCurve.of([fit, fit], image, aomtrack.load_model())
    assert list(curve.phases.values()) == ["coarse", "medium", "fine", "restart"]
    assert [curve.phase_of(fit.iterations + more) for more in (0, 1)] == ["fine", "restart"]


@pytest.mark.parametrize("cover", [cast_shadow, lay_patch])
def test_a_cover_misleads_the_aam_more_than_the_aom(application, cover):
    errors = []
    for seconds in range(7):
        covered = close_up(0)
        cover(covered.bgra, phase_at(seconds))
        errors.append(ShadowTrial.of(covered, aomtrack.load_model()).errors)
    aam, aom = np.mean(errors, axis=0)
    assert aam > 1.3 * aom


def test_a_named_mode_grows_with_its_movement():
    shape = aomtrack.load_model().shape
    (names, signs), modes = named_modes(shape), shape.basis[4:12]
    assert names.index("Turn") == abs(modes[:, 30, 0] - modes[:, [0, 16], 0].mean(axis=1)).argmax()
    assert "Nod" in names[:3] and len(set(names)) == len(names)
    openings = signs * (modes[:, 66, 1] - modes[:, 62, 1])
    assert all(opening > 0 for name, opening in zip(names, openings, strict=True) if name == "Mouth")


def test_the_ensemble_comes_into_register_and_its_hands_go_to_the_sparse_part(application):
    close_ups, model = [close_up(8 * index) for index in range(FACE_COUNT)], aomtrack.load_model()
    alignment, split = misalign_and_solve(close_ups, model)
    origins = np.array([as_complex(each.points).mean() for each in close_ups])
    before, after = (abs(alignment.placements[step, :, 0] - origins).mean() for step in (0, ROUNDS))
    assert after < before / 3 and alignment.ranks[-1] <= alignment.ranks[0] / 2
    means = (placed(alignment.close_ups, alignment.placements[step], 96).mean(axis=0) for step in (0, ROUNDS))
    blurred, sharp = (cv2.Laplacian(mean[20:-20, 20:-20], cv2.CV_64F).std() for mean in means)
    assert sharp > 1.5 * blurred

    def gloved(pictures):
        return (pictures[..., 0].astype(int) - pictures[..., 2] > 60).mean()

    assert gloved(split.aligned) > 0.1 and gloved(split.aligned[..., :3] - split.sparse[-1]) < 0.01


def test_a_clicker_alone_gives_the_whole_talk_on_the_standby_clip(launch, monkeypatch):
    monkeypatch.setattr("aomtrack_gui.views.ensemble._HURRIED_INTERVAL", 0)
    app = launch("demo")
    app.session.settings.avatar_alone.set(True)
    app.press("F5")
    app.press("B")
    stage, cues = app.tracking().window.presentation, []
    app.session.player.speed.set(0.25)  # Fewer frames to paint.
    while (app.view.key, app.view.cue) not in cues:
        cues.append((app.view.key, app.view.cue))
        if cues[-1] == ("3", 0):
            stepper = app.view.stepper
            app.until(lambda stepper=stepper: stepper.curve)
            errors = nme(stepper.curve.shapes[[0, -1]], stepper.display_frame.face.points)
            assert errors[0] > 10 and errors[1] < 5 and stepper.fitter == "project-out"
        if app.view.key == "9":
            app.until(lambda: app.view.solved)
        app.settle()
        stage.repaint()
        app.press("PgDown")
    assert "".join(key for key, cue in cues if not cue) == "1724398" and not app.session.player.paused.value
    assert not app.view.bare
    for cue in reversed(cues):
        assert (app.view.key, app.view.cue) == cue
        app.press("PgUp")


def test_a_video_loops_during_the_talk_even_if_it_had_ended(launch, clip):
    app = launch(clip).tracking()
    player = app.session.player
    player.seek(player.frame_count - 2)
    app.until(lambda: "Ended" in app.indicators)
    app.press("F5")
    app.until(lambda: app.index < 20)
    assert player.pipeline.value.loop and not player.paused.value
    app.press("F5")
    assert not (player.pipeline.value.loop or app.session.settings.loop.value)


def test_the_caption_admits_a_fit_that_ends_off_the_face(launch):
    app = launch("demo").paused_on(0)
    view = app.window.views.all["A fit, step by step"]
    view.show(3)
    app.until(lambda: view.stepper.curve)
    assert view.heading()[1] == view.lines[3]
    view.stepper.fit_from(app.display_frame.face.points + 200, "project-out")
    app.until(lambda: view.stepper.curve)
    assert "too hard" in view.heading()[1]


def test_the_stage_works_from_the_keyboard_and_warns_off_the_slide(launch, monkeypatch):
    app = launch("demo").paused_on(0)
    session, stage = app.session, app.window.presentation
    app.press("F5")
    app.until(lambda: app.display_frame.extra)
    app.press("Shift+T")
    assert session.setup.compared_fitter.value == FITTER_NAMES[2]
    app.press("Y")
    modes = app.view.modes
    app.until(lambda: modes.weights.value[0] > 0)
    assert not any(modes.weights.value[1:])
    app.press("X")
    app.until(lambda: isinstance(app.display_frame.extra, ShadowTrial))
    assert modes.playing.value is None

    calm = pixels(stage)
    session.messages.error("a fault")
    rows = np.flatnonzero((pixels(stage) != calm).any(axis=(1, 2)))
    assert len(rows) and rows.max() < len(calm) / 7
    app.press("?")
    assert stage.findChild(QDialog).isVisible()
    app.press("F5")

    monkeypatch.setattr(window, "presenter_screen", lambda *_: QApplication.primaryScreen())
    app.press("F5")
    app.settle()
    session.messages.current.set(None)
    calm, own = pixels(stage), pixels(app.window.picture_area)
    session.messages.error("a fault")
    assert app.window.isVisible() and (pixels(app.window.picture_area) != own).any()
    assert np.array_equal(pixels(stage), calm)


def test_no_view_shows_a_hidden_picture_and_a_loose_fit_is_marked(launch):
    app = launch("demo").paused_on(0)
    area, shown = app.window.picture_area, app.display_frame

    def amber():
        return (abs(area.snapshot()[..., :3].astype(int) - (0, 159, 230)).sum(axis=2) < 40).sum()

    app.press("Shift+P")
    sure, loose = amber(), replace(shown.face, confidence=0.65)
    app.session.feed.display_frame.set(replace(shown, result=replace(shown.result, faces=[loose])))
    assert amber() > sure + 30
    for key in "1234579":
        app.press(key)
        app.settle()
        assert app.display_frame.face and (area.snapshot()[..., :3].max(axis=2) > 60).mean() < 0.08


def test_every_option_changes_while_tracking_and_is_remembered(launch, tmp_path):
    app = launch("demo", config=aomtrack.TrackerConfig(max_faces=5)).paused_on(1)
    dialog, tracker = app.window.tracker_dialog, app.session.player.pipeline.value.tracker
    face = app.display_frame.face
    assert set(dialog.fields) == {field.name for field in fields(aomtrack.TrackerConfig)}
    app.press("Ctrl+,")
    dialog.fields["smoothing"].findChild(QDoubleSpinBox).setValue(2.5)
    dialog.fields["fov"].findChild(QCheckBox).click()
    dialog.fields["fov"].findChild(QDoubleSpinBox).setValue(30)
    app.session.setup.load_detector(str(tmp_path / "missing.onnx"))
    app.until(lambda: "missing.onnx" in app.message)
    app.settle()
    assert (tracker.config.smoothing, tracker.config.detector) == (2.5, None)
    assert (
        app.display_frame.face.id == face.id and app.display_frame.face.camera.focal > 2 * face.camera.focal
    )
    app.quit()
    assert Settings(tmp_path / "window.json").tracker.value == {"smoothing": 2.5, "fov": 30}
    setup = launch("demo", given=["smoothing"]).session.setup
    assert setup.options.value == aomtrack.TrackerConfig(fov=30)


def test_a_calibration_is_saved_loaded_and_remembered(launch, tmp_path):
    app = launch("demo").paused_on(0)
    tracker, menu = app.session.player.pipeline.value.tracker, app.window.menus.tracker
    app.press("Z")
    app.until(lambda: tracker.calibration)
    calibration = tracker.calibration
    app.choose(menu, "Save the calibration")
    app.answer(tmp_path / "me.json")
    app.until(lambda: "Saved" in app.message)
    assert aomtrack.Calibration.load(tmp_path / "me.json") == calibration
    app.session.calibrator.use(None)
    assert app.session.feed.centre.value is None
    app.session.calibrator.load(str(tmp_path / "me.json"))
    app.until(lambda: app.session.feed.centre.value)
    app.quit()
    session = launch("demo").tracking().session
    assert session.setup.config.calibration == calibration
    assert session.feed.centre.value.angles == pytest.approx(calibration.angles)


@pytest.mark.parametrize(
    "options", [[], {"fov": 500}, {"fov": "wide"}, {"speed": 1}, {"model": 3}, {"calibration": {}}]
)
def test_bad_tracker_options_in_the_file_are_named(tmp_path, options):
    (tmp_path / "window.json").write_text(json.dumps({"version": 1, "tracker": options}))
    settings = Settings(tmp_path / "window.json")
    assert "'tracker'" in settings.load_error and settings.tracker.value == {}


def test_a_tracker_keeps_its_faces_through_new_settings(application, tmp_path):
    image = np.hstack([DemoSource((320, 240)).render(index) for index in (0, 130)])
    tracker = aomtrack.Tracker()
    ids = [face.id for face in [tracker.update(image) for _ in range(4)][-1]]
    with pytest.raises(aomtrack.AomtrackError):
        tracker.set_config(replace(tracker.config, max_faces=1, detector=tmp_path / "missing.onnx"))
    assert len(tracker.update(image)) == 2
    tracker.set_config(replace(tracker.config, max_faces=1, min_face=30))
    assert [face.id for face in tracker.update(image)] == ids[:1]
