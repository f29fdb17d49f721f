import copy
import threading
from dataclasses import replace

import numpy as np
import pytest

import aomtrack
from aomtrack.outputs.base import Result
from aomtrack.sources.base import Frame
from aomtrack.sources.demo import DemoSource
from aomtrack_gui.session import learning as learning_module
from aomtrack_gui.session.learning import PersonalisationResult, Phase, _KeyFrameCollector


def test_learn_my_face_swaps_a_model_in_and_writes_it_only_when_saved(launch, tmp_path):
    app = launch("demo").tracking()
    learning, tracker = app.session.learning, app.session.player.pipeline.value.tracker
    generic = tracker.model
    app.choose(app.window.menus.tracker, "Learn my face")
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
    app.press("L")
    assert app.session.learning.phase.value == Phase.COLLECTING


@pytest.mark.parametrize("interruption", ["load", "built-in", "forget", "cancel"])
def test_a_late_solve_changes_nothing(launch, monkeypatch, tmp_path, interruption):
    app = launch("demo").tracking()
    learning, setup, menu = app.session.learning, app.session.setup, app.window.menus.tracker
    started, gate, blank = threading.Event(), threading.Event(), np.zeros((4, 4, 4), np.uint8)
    late = PersonalisationResult(copy.copy(setup.model.value), 1, 1, 1, blank, blank, blank)
    monkeypatch.setattr(learning_module, "solve", lambda _: (started.set(), gate.wait(), late)[-1])
    learning.result.set(late._replace(frame_count=2))  # An earlier model, to forget.
    app.press("L")
    app.press("L")
    app.until(started.is_set)

    if interruption == "load":
        aomtrack.save_model(setup.model.value, tmp_path / "other.npz")
        setup.load_model(str(tmp_path / "other.npz"))
    else:
        entries = {"built-in": "Use the built-in", "forget": "Forget", "cancel": "Cancel"}
        app.choose(menu, entries[interruption])
    app.until(lambda: learning.phase.value == Phase.IDLE)
    model = setup.model.value
    gate.set()
    app.until(lambda: "learn" not in [thread.name for thread in threading.enumerate()])
    app.settle()
    assert setup.model.value is model is app.session.player.pipeline.value.tracker.model
    assert model is not late.model and not learning.in_use.value
    assert (learning.result.value is None) == (interruption != "cancel")


def test_a_slow_load_does_not_override_a_later_one(launch, monkeypatch):
    app = launch("demo").tracking()
    setup, gate = app.session.setup, threading.Event()
    models = {name: copy.copy(setup.model.value) for name in ("slow", "quick")}
    monkeypatch.setattr(
        setup, "_load", lambda config, _: (config.model == "quick" or gate.wait()) and models[config.model]
    )
    setup.load_model("slow")
    setup.load_model("quick")
    app.until(lambda: setup.model.value is models["quick"])
    gate.set()
    app.until(lambda: "model" not in [thread.name for thread in threading.enumerate()])
    app.settle()
    assert setup.model.value is models["quick"]


def test_key_frames_never_mix_two_people(application):
    demo, counts, finished = DemoSource((320, 240)), [], []
    frame = Frame(demo.render(0), 0, 0.0)
    (face,) = aomtrack.find_faces(frame.pixels)
    collector = _KeyFrameCollector(
        aomtrack.load_model(), lambda count, _: counts.append(count), finished.append
    )
    for faces in [[face]] * 6 + [[replace(face, id=1, primary=False)]] * 6 + [[replace(face, id=1)]]:
        collector.write(Result(frame, faces))
    assert counts == [0, 5, 0]
