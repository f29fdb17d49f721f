"""Hostile frames and shapes. They run again in a process that checks every index, on a generic processor."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack.detection.proposals import Tile
from aomtrack.fitting import fitter_for
from aomtrack.frames import checked_frame
from aomtrack.kernels.lanes import splat
from aomtrack.kernels.memory import gather_pairs, load, load_one, load_pairs, load_pixels, store
from aomtrack.landmarks import as_complex
from aomtrack.sources.demo import DemoSource
from aomtrack.tracking.changes import Changes

CHECKED = bool(numba.config.BOUNDSCHECK)
SIDES = (1, 2, 3, 15, 16, 17, 31, 47, 64, 129, 300)
VIEWS = (np.s_[:], np.s_[:, ::-1], np.s_[::-1], np.s_[::2, ::3])


def random_frame(random):
    size = (*random.choice(SIDES, 2), random.choice([1, 3, 4]))
    frame = random.integers(256, size=size, dtype=np.uint8)[VIEWS[random.integers(len(VIEWS))]]
    frame.flags.writeable = random.random() < 0.5
    return frame


def random_shape(random, frame):
    height, width, _ = frame.shape
    size = random.choice([0, 1e-300, 1e-6, 0.5, 8, 40, 130, 900, 1e6, 1e18, 1e300])
    centre = random.choice([-1e12, -30, 0, width / 2, width, 1e30]) + 1j * random.choice(
        [-30, 0, height / 2, height]
    )
    shape = centre + size * np.exp(2j * np.pi * random.random()) * as_complex(
        aomtrack.load_model().shape.mean
    )
    shape[random.random(68) < random.choice([0, 0, 0.03, 1])] = random.choice([np.nan, np.inf, -1e9, centre])
    return shape


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FITTER_NAMES)
def test_any_shape_on_any_frame_is_no_face(name):
    model, random = aomtrack.load_model(), np.random.default_rng(0)
    fitter = fitter_for(name, model)
    for _ in range(150 if name == "cascade" else 25):
        frame = checked_frame(random_frame(random))
        fit = (fitter.follow if random.random() < 0.5 else fitter.fit)(frame, random_shape(random, frame))
        assert fit.shape.shape == (68,)
        assert not fit.confidence > 0.85


def test_any_tile_of_any_frame_is_compared_with_its_thumbnail():
    random = np.random.default_rng(2)
    for _ in range(60):
        frame, changes = random_frame(random), Changes()
        tile = Tile(0, 0, frame.shape[1], frame.shape[0], random.choice([16, 40, 900]))
        assert [changes.part_of(tile, frame, []) for _ in range(2)] == [tile, None]


def test_frames_of_any_size_at_any_time():
    random, demo, tracker, found = np.random.default_rng(1), DemoSource(), aomtrack.Tracker(), 0
    for index in range(80):
        top, left, bottom, right = random.integers(1, 280, 4) * (random.random(4) < 0.4)
        frame = (
            demo.render(index)[top : max(480 - bottom, top + 1), left : 640 - right]
            if index % 5
            else random_frame(random)
        )
        for face in tracker.update(frame, random.choice([0, index / 30, -5, 1e9, index * 1e-9, 1e308])):
            assert np.isfinite(face.points).all()
            assert 0.5 <= face.confidence <= 1
            found += 1
    assert found > 20


def test_an_8k_frame():
    demo, frame = DemoSource((2880, 2160)), np.zeros((4320, 7680, 3), np.uint8)
    frame[-2160:, -2880:], tracker = demo.render(0), aomtrack.Tracker()
    for _ in range(2):
        (face,) = tracker.update(frame)
        assert aomtrack.landmarks.nme(face.points, demo.truth(0) + np.array([4800, 2160])) < 5


@pytest.mark.skipif(not CHECKED, reason="runs in the checked process")
@pytest.mark.parametrize(
    ("access", "dtype", "last"),
    [
        (lambda array, at: load(array, at), np.float32, 48),
        (lambda array, at: load_one(array, at), np.float32, 63),
        (lambda array, at: store(array, at, splat(0)), np.float32, 48),
        (lambda array, at: load_pairs(array, at), np.uint16, 32),
        (lambda array, at: load_pixels(array, at, 3), np.uint8, 16),
        (lambda array, at: gather_pairs(array, np.arange(at, at + 16).astype(np.int32), 0), np.uint16, 47),
    ],
)
def test_vector_accesses_are_checked(access, dtype, last):
    inner = numba.njit(no_cpython_wrapper=True)(access)

    @numba.njit
    def touch(array, at):
        inner(array, at)

    touch(np.zeros(64, dtype), last)
    for at in (-1, last + 1):
        with pytest.raises(IndexError):
            touch(np.zeros(64, dtype), at)


@pytest.mark.skipif(CHECKED, reason="this is the checked process")
def test_kernels_with_bounds_checks_on_a_generic_processor():
    files = [
        __file__,
        *(
            Path(__file__).with_name(f"test_{name}.py")
            for name in ("kernels", "analytic_kernels", "head_pose", "looks")
        ),
    ]
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CPU_NAME": "generic"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files]
    child = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert child.returncode == 0, child.stdout + child.stderr
