import json
import select
import shutil
import socket
from dataclasses import replace

import pytest

from aomtrack.calibration import Calibration
from aomtrack.config import TrackerConfig
from aomtrack.errors import AomtrackError
from aomtrack.outputs.streams import PROTOCOLS
from aomtrack_gui.session.settings import MAX_FILE_BYTES, Settings

# As the first release saved it, with the Head pose panel hidden.
RELEASED_LAYOUT = (
    "AAAA/wAAAAD9AAAAAQAAAAEAAAE9AAAClvwCAAAABfsAAAAKAFMAcABlAGUAZAEAAAA6AAAAXAAAAFwAAABc+wAAABYAQwBvAG4A"
    "dgBlAHIAZwBlAG4AYwBlAQAAAJkAAAC2AAAAUwD////7AAAAFABDAG8AbgBmAGkAZABlAG4AYwBlAQAAAVIAAAC0AAAAUwD////7"
    "AAAAEgBIAGUAYQBkACAAcABvAHMAZQAAAAGoAAAAkwAAAGAA////+wAAABYARQB4AHAAcgBlAHMAcwBpAG8AbgBzAQAAAgkAAADH"
    "AAAAYAD///8AAAHgAAAClgAAAAQAAAAEAAAACAAAAAj8AAAAAQAAAAIAAAABAAAADgB0AG8AbwBsAGIAYQByAQAAAAD/////AAAA"
    "AAAAAAA="
)
RELEASED = {
    "version": 1,
    **{"points": False, "contours": False, "mesh": True, "labels": False, "axes": True},
    **{"mirror_live": False, "mirror_files": True, "loop": True},
    **{"camera": "Desk", "resolution": "640×480", "recent": ["talk.mp4", "rtsp://ann@127.0.0.1/door"]},
    **{"standby_clip": "me.mp4", "stage_display": "HDMI-1", "save_folder": "takes"},
    **{"osc_address": "127.0.0.1:9000", "opentrack_address": "127.0.0.1:5000"},
    **{
        "geometry": "AdnQywADAAAAAAAAAAAAAAAAAyMAAALTAAAAAgAAAAIAAAMhAAAC0QAAAAAAAAAAAyAAAAACAAAAAgAAAyEAAALR"
    },
    "layout": RELEASED_LAYOUT,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "window.json"


def saved_again(path):
    settings = Settings(path)
    assert (settings.load_error, settings.camera_size) == ("", (640, 480))
    settings.save()
    assert not list(path.parent.glob("*backup*"))
    return json.loads(path.read_text())


def test_the_released_settings_file_opens_whole(shared_data, path):
    shutil.copyfile(shared_data / "released" / "window_format1.json", path)
    released = json.loads(path.read_text())
    assert released.items() <= saved_again(path).items()


def test_every_released_setting_is_kept_and_reaches_the_window(launch, path):
    path.write_text(json.dumps(RELEASED))
    assert (RELEASED | {"resolution": "640x480"}).items() <= saved_again(path).items()
    app = launch("demo")
    assert [panel.windowTitle() for panel in app.window.panels if panel.isHidden()] == ["Head pose"]
    assert [each.text() for each in app.window.menus.resolution.actions() if each.isChecked()] == ["640×480"]
    assert [stream.address.value for stream in app.session.streams[:2]] == [
        "127.0.0.1:9000",
        "127.0.0.1:5000",
    ]
    assert len(app.window.commands.streams) == len(PROTOCOLS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"version": 1,\n "mesh": true,}', "line 2"),
        (b"", "damaged"),
        (b"\xff\xfe\xfd", "damaged"),
        (b"[" * 100_000, "damaged"),
        (b" " * (MAX_FILE_BYTES + 1), "limit"),
        (b"[]", "version"),
        (b'{"version": 99, "mesh": true}', "version"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_reported_and_copied(path, content, cause):
    path.write_bytes(content)
    settings, copy = Settings(path), path.with_name("window.backup-1.json")
    assert cause in settings.load_error and str(copy) in settings.load_error
    assert not settings.mesh.value and not settings.picture.value
    settings.save()
    assert copy.read_bytes() == content and Settings(path).load_error == ""


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("mesh", "yes"), ("meshh", True), ("recent", [3]), ("resolution", "big"), ("resolution", "0x0")),
        *(("fps", -1), ("fps", float("nan")), ("fps", True), ("layout", "\ud800"), ("save_folder", "a\0")),
    ],
    ids=range(10),
)
def test_a_bad_entry_is_named_and_the_others_are_kept(path, key, value):
    path.write_text(json.dumps({"version": 1, key: value, "axes": True}))
    settings = Settings(path)
    assert repr(key) in settings.load_error and settings.axes.value
    assert path.with_name("window.backup-1.json").read_bytes() == path.read_bytes()


def test_a_copy_never_replaces_an_earlier_one(path):
    for text in ("first", "second", "second"):
        path.write_text(text)
        Settings(path)
    assert [copy.read_text() for copy in sorted(path.parent.glob("*backup*"))] == ["first", "second"]


def test_a_damaged_file_that_cannot_be_copied_is_not_overwritten(path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(shutil, "copy", full_disk)
    path.write_text("{,")
    settings = Settings(path)
    assert "will not be overwritten" in settings.load_error
    with pytest.raises(AomtrackError, match="left as it is"):
        settings.save()
    assert path.read_text() == "{,"


def test_the_window_says_that_its_settings_were_damaged(launch, path):
    path.write_text('{"version": 1,}')
    app = launch("demo").tracking()
    assert "settings file is damaged" in app.message and "window.backup-1.json" in app.message


@pytest.mark.parametrize("keys", [["8", "V"], ["Shift+P"]])
def test_a_hidden_picture_stays_hidden_even_after_a_crash(launch, keys):
    earlier, app = launch("demo"), launch("demo").tracking()
    for key in keys:
        app.press(key)
    earlier.quit()  # It saves its own settings, in which nothing is hidden.
    again = launch("demo")
    assert again.view.bare if "V" in keys else not again.session.settings.picture.value


def test_the_avatar_gives_way_at_the_next_start_only_if_the_user_left_it(launch, path):
    path.write_text(json.dumps({"version": 1, "avatar_alone": True}))
    app = launch("demo")
    assert app.view.bare
    app.press("1")
    app.quit()
    assert not launch("demo").view.bare


def test_the_fitter_is_remembered_from_the_menu_and_not_from_its_key(launch, path):
    app = launch("demo").tracking()
    app.choose(app.window.menus.fitter, "aam")
    app.press("T")
    assert app.session.setup.config.fitter == app.session.setup.fitter.value == "cascade"
    app.quit()
    assert Settings(path).tracker.value == {"fitter": "aam"}


def test_the_menu_keeps_a_fitter_that_was_tried_with_the_key(launch, path):
    app = launch("demo").tracking()
    app.press("T")
    app.choose(app.window.menus.fitter, "project-out")
    app.quit()
    assert Settings(path).tracker.value == {"fitter": "project-out"}


def calibration_on(app, location):
    app.tracking().session.sources.open(str(location))
    return app.tracking().session.setup.config.calibration


def test_a_calibration_stays_with_its_camera_or_recording(launch, cameras, clip, tmp_path):
    app = launch("0").tracking()
    app.press("Z")
    of_camera = app.session.setup.config.calibration
    assert of_camera and calibration_on(app, 2) is None and calibration_on(app, clip) is None
    app.press("Z")
    of_clip = app.session.setup.config.calibration
    app.quit()
    app = launch("demo")
    assert calibration_on(app, shutil.copy(clip, tmp_path / "renamed.mp4")) == of_clip != of_camera
    app.press("Shift+Z")
    assert calibration_on(app, 0) == of_camera and calibration_on(app, clip) is None


def test_clearing_the_command_lines_calibration_keeps_the_stored_one(launch):
    app = launch("demo").tracking()
    app.press("Z")
    stored = app.session.setup.config.calibration
    app.quit()
    given = replace(stored, position=(0, 0, 900))
    app = launch("demo", config=TrackerConfig(calibration=given)).tracking()
    assert app.session.setup.config.calibration == given
    app.press("Shift+Z")
    assert app.session.setup.config.calibration is None
    app.quit()
    assert launch("demo").tracking().session.setup.config.calibration == stored


def test_the_released_calibration_is_kept_for_the_camera(launch, cameras, clip, shared_data, path):
    shutil.copyfile(shared_data / "released" / "cfc457c" / "config" / "window.json", path)
    stored = Calibration.from_dict(json.loads(path.read_text())["tracker"]["calibration"])
    app = launch("demo")
    assert calibration_on(app, clip) is None
    app.quit()
    app = launch("demo")
    assert calibration_on(app, 0) == stored and calibration_on(app, 2) is None
    app.quit()
    assert calibration_on(launch("demo"), 0) == stored


@pytest.mark.parametrize("chosen", [False, True])
def test_streams_resume_at_the_next_start_only_if_that_is_chosen(launch, chosen):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        app, address = launch("demo"), f"127.0.0.1:{receiver.getsockname()[1]}"
        if chosen:
            app.choose(app.window.menus.output, "Resume streams")
        app.session.streams[1].start(address)
        app.quit()
        while select.select([receiver], [], [], 0)[0]:
            receiver.recv(64)
        app = launch("demo").tracking()
        assert app.indicators == [f"opentrack to {address}"] * chosen
        app.until(lambda: bool(select.select([receiver], [], [], 0)[0]) == chosen)
