import av
import cv2
import numpy as np
import pytest
from gui_driver import CLIP_FRAMES, LEFT, LOST_FRAMES
from PyQt6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PyQt6.QtGui import QColor, QDragEnterEvent, QDropEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from aomtrack.config import TrackerConfig
from aomtrack.landmarks import nme
from aomtrack.pipeline import FLAT_OUT
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack_gui import theme
from aomtrack_gui.controls.timeline import confidence_strip
from aomtrack_gui.controls.transport import clock


def play_out(app):
    for _ in range(3):
        app.press("]")
    app.until(lambda: app.session.player.paused.value and app.index == CLIP_FRAMES - 1)


def test_the_demo_plays_at_once_with_landmarks_on_their_own_frame(launch):
    app = launch("demo")
    app.until(lambda: app.display_frame and app.index >= 10)
    shown, demo = app.display_frame, DemoSource()
    assert np.array_equal(shown.picture, demo.render(app.index))
    assert nme(shown.face.points, demo.truth(app.index)) < 6
    assert "synthetic" in app.window.windowTitle()


def test_keys_pause_and_step_by_exact_frames(launch, clip):
    with open_source(clip) as source:
        frames = [frame.image for frame in source]
    app = launch(clip).tracking()
    app.press("Space")
    app.settle()
    start = app.index
    for key, index in (("Right", start + 1), ("Right", start + 2), ("Left", start + 1), ("Home", 0)):
        app.press(key)
        app.settle()
        assert app.index == index
        assert np.array_equal(app.display_frame.picture, frames[index])
    app.press("Space")
    app.until(lambda: app.index > 2)


def test_scrubbing_seeks_to_the_frame_under_the_pointer(launch, clip):
    app = launch(clip).paused_on(0)
    timeline = app.window.transport.timeline

    def place(index):
        return QPoint(round((index + 0.5) / CLIP_FRAMES * timeline.width()), 10)

    QTest.mousePress(timeline, LEFT, pos=place(35))
    app.until(lambda: app.index == 35)
    assert not app.display_frame.result.faces
    QTest.mouseMove(timeline, place(47))
    QTest.mouseRelease(timeline, LEFT, pos=place(47))
    app.until(lambda: "0:01.57 · frame 48 of 60" in app.window.transport.position.text())
    assert app.session.player.paused.value


def test_flat_out_fits_every_frame_and_the_timeline_shows_the_lost_stretch(launch, clip):
    app = launch(clip).tracking()
    play_out(app)
    assert app.session.player.speed.value == FLAT_OUT
    confidence = app.session.feed.history.timeline
    assert (confidence[LOST_FRAMES] == 0).all()
    assert (confidence[: LOST_FRAMES.start] > 0).all()
    app.until(lambda: app.session.review.finished)  # The timeline shows the background pass.
    app.settle()
    image = app.window.transport.timeline.grab().toImage()
    colours = [image.pixelColor(image.width() * index // CLIP_FRAMES, 20).name() for index in (15, 35)]
    assert colours == [theme.TIMELINE, theme.BAD]

    app.click("Loop")
    app.press("Space")
    seen = []
    app.session.feed.display_frame.connect(lambda shown: shown and seen.append(shown.number))
    app.until(lambda: seen and seen[-1] > 3 * CLIP_FRAMES)


def test_one_lost_frame_in_a_million_shows_on_the_timeline():
    confidence = np.ones(1_000_000, np.float32)
    confidence[654_321] = 0
    lost = confidence_strip(confidence, 100, 4).view(np.uint32)[0, :, 0] == QColor(theme.BAD).rgb()
    assert np.flatnonzero(lost).tolist() == [65]


def test_the_clock_carries_into_minutes():
    assert [clock(seconds) for seconds in (0, 59.999, 754.5)] == ["0:00.00", "1:00.00", "12:34.50"]


def test_files_open_by_dialog_by_drop_and_from_the_recent_list(launch, clip, tmp_path):
    photo = tmp_path / "R&D.png"
    cv2.imwrite(str(photo), DemoSource().render(0))
    app = launch("demo").tracking()
    app.press("Ctrl+O")
    app.answer(clip)
    app.until(lambda: app.session.player.frame_count == CLIP_FRAMES)

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(photo))])
    how = (Qt.DropAction.CopyAction, data, LEFT, Qt.KeyboardModifier.NoModifier)
    QApplication.sendEvent(app.window, QDragEnterEvent(QPoint(300, 300), *how))
    QApplication.sendEvent(app.window, QDropEvent(QPointF(300, 300), *how))
    app.until(lambda: app.session.player.frame_count == 1)
    assert app.tracking().display_frame.picture.shape == (480, 640, 3)
    assert app.window.toolbar.source.text() == "R&&D.png"
    assert app.session.settings.recent.value == [str(photo), str(clip)]

    app.choose(app.window.menus.recent, clip.name)
    app.until(lambda: app.session.player.frame_count == CLIP_FRAMES)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "is empty"), (b"words", "bad.mp4")]
)
def test_a_bad_file_gets_a_message_and_an_offer(launch, tmp_path, content, cause):
    path = tmp_path / "bad.mp4"
    if content is not None:
        path.write_bytes(content)
    app = launch(path)
    app.until(lambda: cause in app.notice)
    assert app.session.settings.recent.value == []
    app.click("Play the demo")
    assert app.tracking().notice == ""


def test_a_bad_model_gets_a_message_and_an_offer(launch, tmp_path):
    (tmp_path / "bad.npz").write_bytes(b"not a model")
    app = launch("demo", config=TrackerConfig(model=tmp_path / "bad.npz"))
    app.until(lambda: "bad.npz" in app.notice)
    app.click("Try the default model and settings")
    model = app.tracking().session.setup.model.value

    app.choose(app.window.menus.tracker, "Load a model")
    app.answer(tmp_path / "bad.npz")
    app.until(lambda: "bad.npz" in app.message)
    assert app.session.setup.model.value is model


def test_a_damaged_file_plays_as_far_as_it_can_and_can_be_wound_back(launch, tmp_path):
    path = tmp_path / "cut.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 120, (320, 240))
    for index in range(20):
        writer.write(DemoSource((320, 240)).render(index))
    writer.release()
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    app = launch(path)
    app.until(lambda: "Playback has stopped" in app.notice and "cut.avi" in app.notice)
    app.press("Home")
    app.until(lambda: app.index == 0 and app.display_frame.face and not app.notice)


def test_steps_cross_a_damaged_photo_both_ways_and_name_it(launch, tmp_path):
    folder = tmp_path / "photos"
    folder.mkdir()
    whole = cv2.imencode(".png", DemoSource((160, 120)).render(0))[1].tobytes()
    for name in "abcd":
        (folder / f"{name}.png").write_bytes(whole[:200] if name in "bd" else whole)
    (folder / "notes.txt").write_text("words")
    app = launch(folder)
    app.until(lambda: app.index == 0 and app.session.setup.model.value)
    assert "notes.txt" in app.message
    for key, index in (("Right", 2), ("Left", 0), ("Right", 2)):
        app.session.messages.current.set(None)
        app.press(key)
        app.until(lambda index=index: app.index == index and "unreadable: b.png" in app.message)
    app.press("Right")
    app.until(lambda: "d.png" in app.notice)
    app.press("Left")
    app.until(lambda: app.index == 0 and not app.notice)


def test_the_sound_follows_the_picture_and_can_be_muted(launch, clip, tmp_path, monkeypatch):
    multimedia = pytest.importorskip("PyQt6.QtMultimedia", reason="needs libpulse", exc_type=ImportError)
    monkeypatch.setattr(multimedia.QMediaDevices, "audioOutputs", lambda: ["a loudspeaker"])
    with av.open(str(clip)) as silent, av.open(str(path := tmp_path / "sound.mov"), "w") as file:
        video, audio = file.add_stream_from_template(silent.streams[0]), file.add_stream("pcm_s16le", 8000)
        for packet in filter(lambda each: each.size, silent.demux()):
            packet.stream = video
            file.mux(packet)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 32000), np.int16), layout="stereo")
        silence.rate = 8000
        file.mux([*audio.encode(silence), *audio.encode()])
    app = launch(path).tracking()
    sound = app.window.sound
    app.press("Ctrl+L")
    app.until(lambda: sound.media and sound.media.isPlaying())
    for key in ("Shift+M", "Space"):
        app.press(key)
        assert not sound.media.isPlaying()
        app.session.player.seek(CLIP_FRAMES // 2)
        app.press(key)
        app.until(
            lambda: sound.media.isPlaying() and abs(sound.media.position() / 1000 - app.index / 30) < 0.2
        )
    app.session.sources.open(str(clip))
    assert app.tracking().window.sound.media is None
