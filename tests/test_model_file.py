import shutil
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from aomtrack import load_model, save_model
from aomtrack.errors import ModelError
from aomtrack.kernels import cache

SHIPPED = Path(str(files("aomtrack_models") / "face68.npz"))
ARRAYS = dict(np.load(SHIPPED, allow_pickle=False))


def test_the_shipped_model_is_small_and_survives_saving(tmp_path):
    assert SHIPPED.stat().st_size < 10e6
    save_model(load_model(), tmp_path / "copy")
    with np.load(tmp_path / "copy") as copy:
        assert set(copy) == set(ARRAYS)
        assert all(np.array_equal(copy[name], array) for name, array in ARRAYS.items())


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "No such file"),
        (b"", "not an aomtrack model"),
        (b"hello", "not an aomtrack model"),
        (slice(100_000), "damaged"),
    ],
)
def test_an_unreadable_file_is_named(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "m.npz").write_bytes(
            SHIPPED.read_bytes()[contents] if isinstance(contents, slice) else contents
        )
    with pytest.raises(ModelError, match=rf"m\.npz: .*{cause}"):
        load_model(tmp_path / "m.npz")


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("aomtrack_format", None, "not an aomtrack model"),
        ("aomtrack_format", lambda version: version + 1, "newer"),
        ("model.views.0.shape.mean", None, "has no model.views.0.shape.mean"),
        ("model.views.0.shape.mean", lambda mean: mean * np.nan, "not finite"),
        ("model.views.0.shape.mean", lambda mean: mean.astype(object), "damaged"),
        ("model.cascade.stages.3.anchors", lambda anchors: anchors + 1, "outside"),
        ("model.cascade.tracking", lambda route: route * 2, "outside"),
        ("model.verifier.anchors", lambda anchors: anchors - 1, "outside"),
        ("model.views.2.appearances.1.frame.owners", lambda owners: owners + 500, "outside"),
        ("model.views.2.appearances.0.frame.triangles", lambda triangles: triangles * 2, "outside"),
    ],
)
def test_a_foreign_newer_or_inconsistent_model_is_refused(tmp_path, name, change, cause):
    arrays = ARRAYS.copy()
    original = arrays.pop(name)
    np.savez(tmp_path / "m.npz", **arrays, **{name: change(original)} if change else {})
    with pytest.raises(ModelError, match=cause):
        load_model(tmp_path / "m.npz")


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in ARRAYS
        if ARRAYS[name].ndim
        and name.startswith(("model.cascade.stages.0", "model.detector", "model.verifier"))
    ],
)
def test_every_array_has_its_shape_checked(tmp_path, name):
    np.savez(tmp_path / "m.npz", **ARRAYS | {name: ARRAYS[name][..., :-1]})
    with pytest.raises(ModelError, match="wrong shape"):
        load_model(tmp_path / "m.npz")


def test_an_edit_to_any_kernel_changes_the_cache(tmp_path, monkeypatch):
    shutil.copytree(cache._PACKAGE / "kernels", tmp_path / "kernels")
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    before = cache.cache_folder.__wrapped__()
    assert cache.cache_folder.__wrapped__() == before
    (tmp_path / "kernels" / "lanes.py").write_text("")
    assert cache.cache_folder.__wrapped__() != before
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels" / "lanes.py"))
    assert cache.cache_folder.__wrapped__().is_dir()
