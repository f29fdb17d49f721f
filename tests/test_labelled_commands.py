import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import aomtrack
from aomtrack.errors import AomtrackError
from aomtrack.sources.demo import DemoSource
from aomtrack_cli.main import app


@pytest.fixture
def data(tmp_path):
    """Three frames of the demo and a blank picture, all labelled."""
    folder, demo = tmp_path / "faces [1]", DemoSource()
    folder.mkdir()
    for index in (0, 20, 40, 60):
        cv2.imwrite(str(folder / f"{index}.png"), demo.render(index) * (index < 60))
        np.savetxt(
            folder / f"{index}.pts", demo.truth(index) + 1, header="n_points: 68\n{", footer="}", comments=""
        )
    return folder


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_evaluate_reports_and_plots(data, tmp_path):
    output = run("evaluate", data, "--plot", tmp_path / "curve.png")
    name, faces, found, mean, _, failures = output.splitlines()[1].split()
    assert (name, faces, found, failures) == ("all", "4", "75.0%", "25.0%")
    assert float(mean) < 5
    assert "skin L*" in output and "yaw" in output
    assert cv2.imread(str(tmp_path / "curve.png")).std() > 0


def test_a_plot_never_replaces_a_photo(data):
    with pytest.raises(AomtrackError, match="overwrite an input"):
        run("evaluate", data, "--plot", data / "0.png", "--force")


def test_a_damaged_photo_is_named(data):
    (data / "20.png").write_text("not a picture")
    with pytest.raises(AomtrackError, match=r"20\.png"):
        run("evaluate", data)


def test_train_passes_on_the_faces_and_seed_and_saves_the_model(data, tmp_path, monkeypatch):
    calls = []

    def learn(faces, *, unlabelled, face_free, hands, seed, progress, checkpoint):
        progress("Step", 0.5)
        checkpoint.touch()
        calls.append((len(faces), len(unlabelled), len(face_free), len(hands), seed))
        return aomtrack.load_model()

    monkeypatch.setattr("aomtrack.training.train.train", learn)
    photos = ["--unlabelled", data, "--unlabelled", data / "20.png", "--no-faces", data]
    photos += ["--hands", data / "20.png"]
    run("train", data, data, *photos, "-o", tmp_path / "new.npz", "--seed", 7)
    assert calls == [(8, 5, 4, 1, 7)]
    assert not (tmp_path / "new.checkpoint").exists()
    assert np.array_equal(
        aomtrack.load_model(tmp_path / "new.npz").head.points, aomtrack.load_model().head.points
    )
    assert not (tmp_path / "new.partial.npz").exists()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("old.npz", [], "--force"),
        ("old.npz", ["--force"], "faces, not 4"),
        ("old.pts", ["--force"], r"\.npz"),
    ],
)
def test_a_training_that_fails_leaves_an_earlier_file_alone(data, tmp_path, name, options, message):
    (tmp_path / name).write_text("precious")
    with pytest.raises(AomtrackError, match=message):
        run("train", data, "-o", tmp_path / name, *options)
    assert (tmp_path / name).read_text() == "precious"
