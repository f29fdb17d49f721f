"""Events in the lanes, and reports and blurred copies from the window."""

import numpy as np
import pandas as pd
from gui_driver import LOST_FRAMES, pixels
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import QMessageBox
from test_gui_review import NAME, pair, reviewed  # noqa: F401 - `pair` is a fixture

import aomtrack
from aomtrack.sources import open_source
from aomtrack_gui import theme
from aomtrack_gui.controls.sharing import WhoIsClear


def test_the_lanes_and_the_report_have_the_same_events(launch, clip, tmp_path):
    app = reviewed(launch(clip))
    app.until(lambda: app.session.review.events.value)
    assert app.session.review.events.value[0]["hidden"].tolist() == [[LOST_FRAMES.start, LOST_FRAMES.stop]]
    lanes = pixels(app.window.lane_area.lanes).view(np.uint32)[16, :, 0]
    share = (lanes == QColor(theme.DISABLED).rgb()).sum() / app.window.transport.timeline.width()
    assert abs(share - 1 / 6) < 0.02

    app.choose(app.window.menus.output, "Report on this video")
    app.answer(tmp_path)
    app.until(lambda: app.message.startswith("Reported 1 person"))
    hidden = pd.read_csv(tmp_path / "events.csv").query("event == 'hidden'")
    np.testing.assert_allclose(
        hidden[["start", "end"]] * 30, [[LOST_FRAMES.start, LOST_FRAMES.stop]], atol=0.1
    )

    app.session.review.finished.results.save(tmp_path / "a.csv")
    (tmp_path / "report").mkdir()
    (tmp_path / "report" / "a.eaf").write_text("mine")
    app.choose(app.window.menus.output, "Report on a folder")
    app.answer(tmp_path)
    (box,) = app.window.findChildren(QMessageBox)
    assert (tmp_path / "report" / "a.eaf").read_text() == "mine"
    next(button for button in box.buttons() if button.text() == "Replace").click()
    app.until(lambda: str(tmp_path / "report" / "report.html") in app.message)


def test_a_named_person_can_be_left_clear(launch, pair, tmp_path):  # noqa: F811
    app = reviewed(launch(pair))
    app.session.editor.name(1, NAME)
    app.until(lambda: app.session.review.finished and app.session.review.finished.results.names)
    app.choose(app.window.menus.output, "Export with faces blurred")
    dialog = app.window.findChild(WhoIsClear)
    assert dialog.ticked == set()
    dialog.list.item(0).setCheckState(Qt.CheckState.Checked)
    dialog.accept()
    app.answer(tmp_path / "out.mp4")
    app.until(lambda: app.message.startswith("Saved"))
    named = app.session.review.finished.results.faces_in(0)
    with open_source(tmp_path / "out.mp4") as source:
        (face,) = aomtrack.find_faces(source.read().image)
    assert abs(face.points[:, 0].mean() - named["middle"][named["id"] == 1].real) < 5
    assert "Zo" not in (tmp_path / "out.mp4.aomtrack.json").read_text()
