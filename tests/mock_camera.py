"""Building the mock camera, tests/mock_v4l2.c, whose header says how files control it."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def camera_environment(tmp_path_factory):
    """The variables that give a child process the mock in place of any real camera."""
    if sys.platform != "linux":
        pytest.skip("V4L2 is Linux's")
    if not shutil.which("cc") or not Path("/usr/include/linux/videodev2.h").exists():
        pytest.fail("the mock camera needs a C compiler and Linux's headers, which tools/test installs")
    library = tmp_path_factory.mktemp("library") / "mock_v4l2.so"
    source = Path(__file__).with_name("mock_v4l2.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": str(library), "MOCK_V4L2": str(tmp_path_factory.mktemp("device").resolve())}
