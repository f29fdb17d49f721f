"""What 0.2.0 saved still opens, and means the same. Points may differ a little, as the tracker improves."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from test_gui_review import assert_shows, export, reviewed

from aomtrack import Calibration, Tracker, load_model
from aomtrack.landmarks import nme
from aomtrack.results.provenance import is_unaltered, read_provenance
from aomtrack.sources import open_source
from scenes import PORTRAIT

COMMIT = "cfc457c"
MEAN_NME = 1.0


@pytest.fixture(scope="module")
def released(shared_data):
    return shared_data / "released" / COMMIT


@pytest.fixture
def table(released):
    return pd.read_csv(released / "results" / "pair.csv")


@pytest.fixture
def users_folder(released, tmp_path):
    """The released settings, where `launch` looks for them, beside the video and its results."""
    for source in (*(released / "config").rglob("*.json"), *(released / "results").iterdir()):
        copy = tmp_path / Path(*source.relative_to(released).parts[1:])
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(source, copy)
    shutil.copyfile(released / "pair.mp4", tmp_path / "pair.mp4")
    return tmp_path


def points_in(table):
    return np.stack([table.filter(regex=rf"^{axis}_\d+$") for axis in "xy"], axis=-1)


def test_the_settings_load_whole_and_their_calibration_is_kept(launch, released, users_folder):
    saved = json.loads((released / "config" / "window.json").read_text())
    app = launch("demo").tracking()
    settings = app.session.settings
    assert settings.load_error == "" and "pair.mp4" in settings.recent.value
    app.quit()
    kept = "".join(path.read_text() for path in users_folder.rglob("*.json"))
    assert all(repr(angle) in kept for angle in saved["tracker"]["calibration"]["angles"])


def test_the_corrections_give_the_released_export(launch, users_folder, table):
    app = reviewed(launch(users_folder / "pair.mp4"))
    again = pd.read_csv(export(app, users_folder / "again.csv"))
    columns = list(table.columns.drop("name"))
    assert list(again.columns[: len(columns)]) == columns
    exact = ["frame", "face_id", "timestamp", "success", "primary", "name"]
    pd.testing.assert_frame_equal(again[exact], table[exact])
    assert set(again.name) == {"Ann"} and nme(points_in(again), points_in(table)).mean() < MEAN_NME


def test_the_results_open_on_their_video(launch, users_folder, table):
    app = reviewed(launch(users_folder / "pair.csv"))
    assert app.session.player.title == "pair.mp4" and app.session.review.label(0) == "Ann"
    assert_shows(app, table, (0, 35))


def test_the_results_are_still_known_as_ours_and_unaltered(released):
    record = read_provenance(path := released / "results" / "pair.csv")
    assert is_unaltered(path, record) and [each["kind"] for each in record["corrections"]] == [
        "name",
        "delete",
    ]


def test_the_calibration_file_loads_and_applies(released):
    saved = json.loads((released / "calibration.json").read_text())
    calibration = Calibration.load(released / "calibration.json")
    assert calibration.pose.angles == pytest.approx(saved["angles"])
    assert calibration.pose.position == pytest.approx(saved["position"])
    assert calibration.to_dict()["blendshapes"] == pytest.approx(saved["blendshapes"])
    (plain,), (calibrated,) = (Tracker(calibration=each).update(PORTRAIT) for each in (None, calibration))
    assert not np.allclose(calibrated.gaze.angles, plain.gaze.angles, atol=0.01)


def test_the_personal_model_gives_the_released_points(released, shared_data, tmp_path):
    command = ["git", "show", f"{COMMIT}:models/aomtrack_models/face68.npz"]
    shown = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True)
    if shown.returncode:
        pytest.skip(f"needs the model of commit {COMMIT}, which this checkout lacks")
    part = np.load(released / "personal_part.npz")
    np.savez(tmp_path / "me.npz", **np.load(io.BytesIO(shown.stdout)), **part)
    model = load_model(tmp_path / "me.npz")
    np.testing.assert_array_equal(model.personal.centre, part["model.personal.centre"])
    tracker = Tracker(model=model, smoothing=0)
    with open_source(shared_data / "clips" / "talking_goatee.mpg") as source:
        points = [tracker.update(frame.pixels, frame.timestamp)[0].points for frame in source]
    expected = np.load(released / "talking_goatee_personal.npz")["points"]
    assert nme(np.array(points), expected).mean() < MEAN_NME
