import aomtrack


def test_learn_my_face_swaps_a_model_in_and_writes_it_only_when_saved(launch, tmp_path):
    app = launch("demo").tracking()
    learning, tracker = app.session.learning, app.session.player.pipeline.value.tracker
    generic = tracker.model
    app.click("Learn my face")
    app.click("Start learning")
    for _ in range(3):
        app.press("]")
    first = app.display_frame.number
    app.until(lambda: app.display_frame.number > first + 360 and learning.coverage.value)
    app.session.player.speed.set(1.0)
    learning.finish()
    app.until(lambda: learning.result.value or learning.error.value)
    result = learning.result.value
    assert result, learning.error.value
    assert 0 < result.appearance_rank <= result.frame_count
    app.until(lambda: tracker.model is result.model and len(app.display_frame.comparisons) == 2)
    assert not list(tmp_path.rglob("*.npz"))

    app.press("O")
    app.until(lambda: tracker.model is generic)
    app.click("Save…")
    app.answer(tmp_path / "me")
    app.until(lambda: "Saved" in app.message)
    assert aomtrack.Tracker(model=tmp_path / "me.npz").update(app.display_frame.result.frame.pixels)


def test_learning_from_too_little_says_so(launch):
    app = launch("demo").tracking()
    app.press("L")
    app.press("L")
    app.until(lambda: app.session.learning.error.value)
    assert app.session.learning.result.value is None
    assert app.window.commands.learn.isEnabled()
