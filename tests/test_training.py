import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from aomtrack import AomtrackError, Tracker, load_model
from aomtrack.analysis.morphable import shipped_head
from aomtrack.fitting import cascade_for
from aomtrack.landmarks import as_complex, mirrored_shape, nme
from aomtrack.model.layout import BOTH
from aomtrack.sources.demo import DemoSource
from aomtrack.training.augmentation import augment
from aomtrack.training.checkpoint import Checkpoint
from aomtrack.training.completion import completed, fit_heads
from aomtrack.training.datasets import Labels, find_photos, read_labelled
from aomtrack.training.examples import facing_camera, load_examples, whole_crop
from aomtrack.training.labels import LabelledFace
from aomtrack.training.occluders import Occluders
from aomtrack.training.self_labelling import label_photos, model_labelled_examples
from aomtrack.training.train import train
from aomtrack.training.warping import Warper

NO_JAX = "needs the `train` extra"
DEMO = DemoSource((320, 240))


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    for index in range(0, 120, 6):
        cv2.imwrite(str(folder / f"{index}.png"), DEMO.render(index))
    return [LabelledFace(folder / f"{index}.png", DEMO.truth(index)) for index in range(0, 120, 6)]


def test_an_interrupted_training_resumes_and_its_model_tracks_unseen_frames(faces, tmp_path, monkeypatch):
    schedule = pytest.importorskip("aomtrack.training.schedule", reason=NO_JAX)
    monkeypatch.setattr(schedule, "FINAL_ROUNDS", 8)
    steps, checkpoint = [], tmp_path / "run.checkpoint"

    def progress(step, share):
        steps.append((step, share))
        if len(steps) == 4:
            raise KeyboardInterrupt

    training = schedule.Training(faces, [], [], [], 0, progress)
    with pytest.raises(KeyboardInterrupt):
        training.run(checkpoint)
    model = training.run(checkpoint)
    assert steps[4] == steps[3] and steps[3][1] > steps[2][1] > 0
    model.check()
    tracker = Tracker(model=model)
    for index in range(340, 360):
        assert nme(tracker.update(DEMO.render(index))[0].points, DEMO.truth(index)) < 5


def test_a_checkpoint_serves_only_its_own_run_and_never_replaces_another_file(tmp_path):
    optax, learning = (
        pytest.importorskip(name, reason=NO_JAX) for name in ("optax", "aomtrack.training.learner")
    )

    def learner(value):
        return learning.Learner({"weight": np.full(2, value, np.float32)}, lambda *_: (0, ()), optax.adam(1))

    path, labels, restored = tmp_path / "run.checkpoint", np.zeros(3), learner(0)
    Checkpoint(path, "this", [learner(5)]).save(7, labels + 2)
    assert Checkpoint(path, "another", [restored]).restore(labels) == 0
    assert Checkpoint(path, "this", [restored]).restore(labels) == 7
    assert (restored.weights["weight"].tolist(), labels.tolist()) == ([5, 5], [2, 2, 2])
    path.write_text("precious")
    with pytest.raises(AomtrackError, match="in the way"):
        Checkpoint(path, "this", [restored]).restore(labels)


@pytest.mark.parametrize("yaw", [0, -45, 80])
def test_missing_points_are_completed_from_the_3d_head(yaw):
    head, turn = shipped_head(), Rotation.from_euler("yz", [yaw, 20], degrees=True)
    truth = 2 * turn.apply(head.mean[:68] + head.modes[3, :68] - head.modes[5, :68])[None, :, :2] + 300
    missing = (facing_camera(np.radians(yaw)) < 0.5) | (np.arange(68) % 7 == 2)
    labels = np.where(missing[:, None], np.nan, truth)
    fits = fit_heads(head, labels)
    assert np.degrees(fits.yaws[0]) == pytest.approx(yaw, abs=4)
    errors = np.linalg.norm(completed(labels, fits) - truth, axis=2)[0]
    assert errors[~missing].max() == 0 and errors[17:][missing[17:]].mean() < 2 * 2.5  # Millimetres, doubled.


def test_photos_are_labelled_by_the_model_unless_they_have_no_face(faces, tmp_path):
    cv2.imwrite(str(tmp_path / "blank.png"), DEMO.render(0) * 0)
    photos = find_photos([faces[3].image, tmp_path])
    (example,) = model_labelled_examples(photos, labels := label_photos(load_model(), photos), shipped_head())
    assert nme(labels[0, :, :2], faces[3].points) < 4 and abs(example.yaw) < 0.3


def test_partial_labels_are_read_and_checked(faces, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), DEMO.render(0))
    points, state = DEMO.truth(0)[None].copy(), np.full((1, 68), 2)
    points[0, :8], state[0, :8], state[0, 60] = np.nan, 0, 1
    np.savez(tmp_path / "labels.npz", names=["a"], points=points, state=state)
    (face,) = read_labelled(tmp_path)
    np.testing.assert_array_equal(face.uncovered[[0, 30, 60]], [np.nan, 1, 0])
    for change, cause in (
        ({"names": ["b"]}, "no image named 'b'"),
        ({"points": points + 900}, "lie outside"),
        ({"points": points * np.nan}, "0 labelled points"),
        ({"points": points[:, :5]}, "expected 68 points"),
    ):
        np.savez(tmp_path / "labels.npz", **{"names": ["a"], "points": points} | change)
        with pytest.raises(AomtrackError, match=cause):
            read_labelled(tmp_path)


def test_the_varied_copies_are_seeded_and_keep_their_labels_on_the_face(faces):
    labels, model = Labels.of(faces), load_model()
    originals, warper = (
        load_examples(labels, fit_heads(shipped_head(), labels.points)),
        Warper(model.shape, model.head.depth),
    )
    originals += [example._replace(yaw=1.0) for example in originals]  # These take the other kind of warp.
    first, same, other = (
        augment(originals, Occluders([originals[0].frame]), warper, 130, np.random.default_rng(seed))
        for seed in (1, 1, 2)
    )
    assert all(np.array_equal(one.frame, two.frame) for one, two in zip(first, same, strict=True))
    assert not any(np.array_equal(one.frame, two.frame) for one, two in zip(first, other, strict=True))
    errors = [
        abs(cascade_for(model).follow(copy.frame, copy.shape).shape - copy.shape).mean() / copy.size
        for copy in first
    ]
    assert np.median(errors) < 0.07


def test_too_few_faces_and_a_missing_extra_are_named(faces, monkeypatch):
    with pytest.raises(AomtrackError, match="not 3"):
        train(faces[:3])
    monkeypatch.setattr("aomtrack.training.train.find_spec", lambda name: None)
    with pytest.raises(AomtrackError, match=r"aomtrack\[train\]"):
        train(faces)


def test_a_symmetric_stage_takes_the_mirrored_step_on_a_mirrored_face():
    networks = pytest.importorskip("aomtrack.training.networks", reason=NO_JAX)
    model, random, frame = load_model().cascade.shape, np.random.default_rng(0), DEMO.render(30)[:, :, 1:2]
    shape = as_complex(DEMO.truth(30))
    crops, shapes = (
        [whole_crop(frame), whole_crop(frame[:, ::-1])],
        np.array([shape, mirrored_shape(shape, 320)]),
    )
    architecture = networks.Architecture(networks.MEDIUM, (19,), rank=4, gates=16, parities=BOTH)
    network = networks.GatedNetwork(model, architecture, np.ones(80), crops, shapes, symmetric=True)
    weights = {
        name: random.normal(0, 0.3, each.shape) for name, each in network.initial_weights(random).items()
    }
    plain, mirrored = np.asarray(network(weights, *network.inputs(crops, shapes))) @ as_complex(model.basis)
    assert abs(plain - mirrored_shape(mirrored, 1)).max() < 0.1 * abs(plain - mirrored).max()
