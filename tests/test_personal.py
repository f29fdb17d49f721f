import dataclasses
import sys

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.landmarks import nme
from aomtrack.pose import Pose
from aomtrack.sources.demo import DemoSource
from aomtrack.training.personal import MOST_KEY_FRAMES, KeyFrames, personalise
from aomtrack_bench.footage.deformation import wobble
from aomtrack_cli.main import main
from media import write_video
from scenes import stranger

DEMO = DemoSource((480, 360))
UNSEEN = range(1, 60, 2)


def noisy(index):
    image = DEMO.render(index)[..., 1]
    return (image + np.random.default_rng(index).normal(0, 3, image.shape)).clip(0, 255).astype(np.uint8)


def follow(images, model=None):
    tracker = aomtrack.Tracker(max_faces=1, smoothing=0, model=model)
    return [tracker.update(image)[0] for image in images]


def gather(images):
    key_frames = KeyFrames()
    for image, face in zip(images, follow(images), strict=True):
        key_frames.add(image, face)
    return key_frames


@pytest.fixture(scope="module")
def images():
    return [noisy(index) for index in range(0, 120, 2)]


@pytest.fixture(scope="module")
def model(images):
    return personalise(gather(images)).model


def test_a_personal_model_is_steadier_on_unseen_frames_and_no_less_accurate(model):
    frames, truth = [noisy(index) for index in UNSEEN], np.array([DEMO.truth(index) for index in UNSEEN])
    generic, personal = (np.array([face.points for face in follow(frames, each)]) for each in (None, model))
    assert wobble(personal, truth, model.shape) < 0.8 * wobble(generic, truth, model.shape)
    assert nme(personal, truth).mean() < nme(generic, truth).mean() + 0.1
    assert all(face.convergence.converged for face in follow(frames, model))


def test_a_covered_face_gets_exactly_the_generic_fit(model):
    image, start = noisy(1), DEMO.truth(1)
    below = int(start[29, 1])
    image[below:] = np.random.default_rng(0).integers(0, 255, image[below:].shape)
    np.testing.assert_array_equal(
        aomtrack.fit(image, start, model=model).shapes, aomtrack.fit(image, start).shapes
    )


def test_another_person_gets_exactly_the_generic_fit(model, shared_data):
    image = cv2.imread(str(shared_data / "same_person" / "107_0764.jpg"))
    generic, personal = (aomtrack.find_faces(image, model=each)[0].points for each in (None, model))
    np.testing.assert_array_equal(personal, generic)


def test_it_survives_the_file_and_damage_is_refused(model, tmp_path):
    path, image, start = tmp_path / "me.npz", noisy(1), DEMO.truth(1)
    aomtrack.save_model(model, path)
    saved, kept, generic = (aomtrack.fit(image, start, model=each).points for each in (path, model, None))
    np.testing.assert_array_equal(saved, kept)
    assert abs(saved - generic).max() > 0.01
    for damage in ({"centre": model.personal.centre[:5]}, {"variations": model.personal.variations * 1e200}):
        aomtrack.save_model(dataclasses.replace(model, personal=model.personal._replace(**damage)), path)
        with pytest.raises(aomtrack.AomtrackError, match="damaged: its personal"):
            aomtrack.load_model(path)


def test_too_few_and_too_alike_frames_are_told_apart(images):
    with pytest.raises(aomtrack.AomtrackError, match="Too few frames"):
        personalise(gather(images[:4]))
    with pytest.raises(aomtrack.AomtrackError, match="too alike"):
        personalise(gather(images[:1] * 30))


@pytest.fixture
def any_points(monkeypatch):
    """Lets made-up points on one picture pass for the same person."""
    monkeypatch.setattr("aomtrack.tracking.looks.Sighting.weigh", lambda *_: (9, None))


def test_key_frames_stay_few_and_keep_the_extremes(images, any_points):
    (face,), key_frames, random = follow(images[:1]), KeyFrames(), np.random.default_rng(0)
    modes = 40 * key_frames.model.shape.basis[4:7]
    weights = np.vstack([random.normal(0, 0.3, (100, 3)), [[0, 0, 3]], random.normal(0, 0.3, (200, 3))])
    shapes = face.points + np.tensordot(weights, modes, 1)
    for points in shapes:
        key_frames.add(images[0], dataclasses.replace(face, points=points))
    assert len(key_frames) == MOST_KEY_FRAMES
    assert any(np.array_equal(crop.shape.real, shapes[100, :, 0]) for crop in key_frames.crops)


def test_doubtful_faces_and_other_people_are_left_out(images):
    (face,), key_frames = follow(images[:1]), KeyFrames()
    key_frames.add(images[0], dataclasses.replace(face, confidence=0.6))
    assert key_frames.offered == 0
    key_frames.add(images[0], face)
    key_frames.add(stranger(images[0], face.points, bend=0.04), face)  # In photos, all have one id.
    assert (key_frames.offered, key_frames.strangers) == (1, 1)
    key_frames.add(images[0], dataclasses.replace(face, id=2))  # The same person, found again.
    assert key_frames.offered == 2


def test_coverage_follows_the_head(images, any_points):
    (face,), key_frames = follow(images[:1]), KeyFrames()
    assert set(key_frames.coverage().values()) == {0}
    for pitch, yaw in [(0, 0)] * 10 + [(0, 16), (-3.5, 0)]:
        pose = Pose.from_angles(np.radians([pitch, yaw, 0]), (0, 0, 500))
        key_frames.add(
            images[0],
            dataclasses.replace(face, points=face.camera.project(pose.apply(face.geometry.head.points))),
        )
    expected = {"left": 1, "right": 0, "up": 0.5, "down": 0, "mouth": 0}
    assert key_frames.coverage() == pytest.approx(expected, abs=0.05)


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["aomtrack", "personalise", *line.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, capfd.readouterr().err

    return run


def test_the_command_learns_from_a_video_and_from_photos(command, images, tmp_path):
    write_video(
        tmp_path / "me.mp4",
        [cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) for image in images[:40:2] + images[40::4]],
    )
    (tmp_path / "photos").mkdir()
    for number, image in enumerate(images[::5]):
        cv2.imwrite(f"photos/{number}.png", image)
    for line in ("me.mp4 -o me.npz", "photos -o me.npz --force"):
        status, said = command(line)
        assert (status, "key frames" in said) == (0, True)
        assert aomtrack.load_model("me.npz").personal
    before = (tmp_path / "me.npz").read_bytes()
    assert command("me.mp4 -o me.npz")[0] == command("me.mp4 -o me.npz --model me.npz --force")[0] == 1
    assert (tmp_path / "me.npz").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [("one.png -o me.npz", "Too few"), ("gone.mp4 -o me.npz", "gone.mp4"), ("one.png -o me.csv", ".npz")],
)
def test_the_command_fails_in_one_line_and_writes_nothing(command, images, tmp_path, line, message):
    cv2.imwrite("one.png", images[0])
    status, said = command(line)
    assert (status, message in said, said.count("\n")) == (1, True, 1)
    assert [path.name for path in tmp_path.iterdir()] == ["one.png"]
