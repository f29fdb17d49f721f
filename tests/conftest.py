import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the research-only faces and clips in ../shared/data")
    return folder


@pytest.fixture(autouse=True)
def corrections(tmp_path, monkeypatch):
    """The folder of corrections, so that no test reads or writes the user's own."""
    monkeypatch.setenv("AOMTRACK_CORRECTIONS", str(tmp_path / "corrections"))
    return tmp_path / "corrections"
