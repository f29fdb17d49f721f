import shutil
from pathlib import Path

import cv2
import pytest
from doc_examples import ROOT
from terminal import Terminal

from aomtrack.compilation import ensure_compiled
from aomtrack.sources.demo import DemoSource
from aomtrack_bench.virtual_screen import virtual_screen
from media import write_video
from mock_camera import camera_environment

VIDEOS = ("talk.mp4", "me.mp4", "interviews/ann.mp4", "interviews/bob.mp4", "corpus/a.mp4")
PHOTOS = ("photo.jpg", "photos/1.jpg", "photos/2.jpg")


@pytest.fixture(scope="session")
def camera(tmp_path_factory):
    """Cameras 0 and 1, which show the demo's portrait."""
    environment = camera_environment(tmp_path_factory)
    device = Path(environment["MOCK_V4L2"])
    for number in (0, 1):
        (device / f"video{number}").touch()
    for width, height in ((640, 480), (1280, 720)):
        cv2.imwrite(str(device / f"{width}x{height}.jpg"), DemoSource((width, height)).render(0))
    return environment


@pytest.fixture(scope="session")
def screen(camera, tmp_path_factory):
    with virtual_screen(tmp_path_factory.mktemp("screen")) as screen:
        yield screen


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The files that the docs suppose their reader to have."""
    folder, demo = tmp_path_factory.mktemp("samples"), DemoSource((320, 240))
    images = [demo.render(index) for index in range(0, 120, 2)]
    clip = write_video(folder / "extra.mov", images, sound="aac")
    for name in (*VIDEOS, *PHOTOS):
        (folder / name).parent.mkdir(exist_ok=True)
    for name in VIDEOS:
        shutil.copy(clip, folder / name)
    for name, image in zip(PHOTOS, images[::10], strict=False):
        cv2.imwrite(str(folder / name), image)
    (folder / "tools").symlink_to(ROOT / "tools")
    return folder


@pytest.fixture(scope="session")
def new_terminal(samples, screen, camera, tmp_path_factory):
    """Gives a terminal in a fresh copy of the samples, for a user who has no settings yet."""
    ensure_compiled()

    def new_terminal():
        home = tmp_path_factory.mktemp("home")
        return Terminal(shutil.copytree(samples, home / "work", symlinks=True), home, screen, camera)

    return new_terminal
