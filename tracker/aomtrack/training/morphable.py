"""Cutting the shipped 3D heads from ICT-FaceKit: the small one that is fitted, and the mesh."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from aomtrack import landmarks
from aomtrack.analysis.head_mesh import IRIS_DEGREES, PUPIL_DEGREES, Part
from aomtrack.analysis.morphable import CONTOUR_POINTS, EXPRESSION_DEVIATION, IDENTITY_MODES

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

_TO_OUR_AXES = np.array([10, -10, -10], np.float32)
_CANDIDATES = 10
_BAND_MM = 3.5
_INNERMOST = 0.45  # Of the jaw point's distance from the midline, which keeps the nose and the lips out.
# ICT's parts, in its order: the face, the head, the mouth's and eyes' sockets, and so on.
_PARTS = (Part.SKIN, Part.SKIN, Part.MOUTH, Part.EYE_SOCKET, Part.EYE_SOCKET, Part.GUMS, Part.TEETH)
_TRIANGLES = {
    (Part.SKIN, Part.MOUTH, Part.EYE_SOCKET): 10000,
    (Part.GUMS,): 700,
    (Part.TEETH,): 2400,
}
_WIRE_TRIANGLES, _SMOOTHING_PASSES = 1000, 40
_WIRE_MARGIN_MM = 4.0
_PARTED = {"jawOpen": 0.3, "eyeBlink_L": 0.5, "eyeBlink_R": 0.5}  # Keeps both lips, and the lids' folds.
_DETAIL_REACH_MM, _BROW_REACH_MM = 15.0, 9.0
_EYE_RINGS = (
    *(0.1, PUPIL_DEGREES - 1, PUPIL_DEGREES + 1, (PUPIL_DEGREES + IRIS_DEGREES) / 2),
    *(IRIS_DEGREES - 3, IRIS_DEGREES - 0.5, IRIS_DEGREES + 1.5, 35, 48, 62, 80, 100, 125),
)
_EYE_SPOKES = 20
_EYE_SHRINK = 0.97  # Or the ball would show through the reduced lids.
_STEP_MM = 0.02


def reduce_ict_head(source: str | os.PathLike[str], folder: str | os.PathLike[str]) -> None:
    """Write morphable_head.npz and head_mesh.npz, from ICT-FaceKit's mesh and modes in an .npz."""
    with np.load(source) as file:
        ict = dict(file)
    neutral = ict["neutral"] * _TO_OUR_AXES
    modes = np.vstack([ict["identity"][:IDENTITY_MODES], ict["expressions"] * EXPRESSION_DEVIATION])
    modes = modes * _TO_OUR_AXES
    chosen = _fitted_vertices(ict, neutral)
    np.savez_compressed(
        Path(folder, "morphable_head.npz"), mean=neutral[chosen], modes=modes[:, chosen].astype(np.float16)
    )
    np.savez_compressed(Path(folder, "head_mesh.npz"), **_mesh(ict, neutral, modes))


def _fitted_vertices(ict: dict[str, Any], neutral: Floats) -> list[int]:
    chosen = list(ict["landmarks68_jawline"])
    x, y, z = neutral[: ict["part_ranges"][0, 1]].T
    for jaw_x, jaw_y, jaw_z in neutral[chosen][CONTOUR_POINTS]:
        band = np.flatnonzero((abs(y - jaw_y) < _BAND_MM) & (x / jaw_x > _INNERMOST) & (z <= jaw_z))
        directions = np.radians(np.linspace(0, 85, _CANDIDATES))
        reach = np.outer(np.cos(directions), abs(x[band])) - np.outer(np.sin(directions), z[band])
        chosen += list(band[reach.argmax(axis=1)])
    return chosen


def _mesh(ict: dict[str, Any], neutral: Floats, modes: Floats) -> dict[str, Any]:
    parts = np.full(len(neutral), -1)
    for part, (start, end) in zip(_PARTS, ict["part_ranges"], strict=False):
        parts[start:end] = part
    parted = np.array([_PARTED.get(name, 0) for name in ict["expression_names"]]) / EXPRESSION_DEVIATION
    shape, marks = neutral + np.tensordot(parted, modes[IDENTITY_MODES:], 1), ict["landmarks68_jawline"]
    source, magnified = ict["triangles"].astype(np.intp), _magnified(shape, shape[marks])
    triangles = np.vstack(
        [
            _decimate(magnified, source[np.isin(parts[source], group).all(axis=1)], count)
            for group, count in _TRIANGLES.items()
        ]
    )
    on_face = (parts == Part.SKIN) & in_face(neutral, neutral[marks])
    wire = _decimate(_smoothed(shape, source), triangles[on_face[triangles].all(axis=1)], _WIRE_TRIANGLES)
    kept = np.unique(triangles)
    triangles, wire = np.searchsorted(kept, triangles), np.searchsorted(kept, wire)
    mean, modes, parts = neutral[kept], modes[:, kept], parts[kept]
    ball, ball_triangles = _eyeball()
    for eye, part in enumerate((Part.RIGHT_EYE, Part.LEFT_EYE)):  # ICT's first is the subject's left.
        vertices = ict["eye_centres"][eye] * _TO_OUR_AXES + ball * ict["eye_radii"][eye] * 10 * _EYE_SHRINK
        moves = np.zeros((len(modes), len(ball), 3))
        moves[:IDENTITY_MODES] = ict["eye_centres_identity"][:IDENTITY_MODES, eye, None] * _TO_OUR_AXES
        triangles = np.vstack([triangles, ball_triangles + len(mean)])
        mean, modes = np.vstack([mean, vertices]), np.hstack([modes, moves])
        parts = np.r_[parts, [part] * len(ball)]
    return {
        "mean": mean.astype(np.float32),
        "codes": np.rint(modes / _STEP_MM).astype(np.int16).swapaxes(1, 2),  # This order packs smaller.
        "step": _STEP_MM,
        "triangles": triangles.astype(np.int32),
        "wire": wire.astype(np.int32),
        "parts": parts.astype(np.uint8),
        "names": ict["arkit_names"],
        "eye_centres": ict["eye_centres"][::-1] * _TO_OUR_AXES,
    }


def _magnified(vertices: Floats, marks: Floats) -> Floats:
    """Swollen about the brows, the eyes and the lips, so that decimation spares them."""
    features = (landmarks.LEFT_BROW, landmarks.RIGHT_BROW, landmarks.LEFT_EYE, landmarks.RIGHT_EYE)
    away = vertices[:, None] - [marks[each].mean(axis=0) for each in (*features, landmarks.OUTER_LIPS)]
    distances = np.linalg.norm(away, axis=2, keepdims=True)
    swelling = (away * 2 / (1 + (distances / _DETAIL_REACH_MM) ** 2) ** 0.5).sum(axis=1)
    # Brows are painted on flat skin, which keeps its vertices only if it is made rough.
    brows = np.vstack([np.linspace(marks[each[:-1]], marks[each[1:]], 8) for each in features[:2]])
    on_brow = KDTree(brows.reshape(-1, 3)).query(vertices)[0][:, None] < _BROW_REACH_MM
    return vertices + swelling + on_brow * np.random.default_rng(0).normal(0, 1.5, vertices.shape)


def _smoothed(vertices: Floats, triangles: Indices) -> Floats:
    """Or decimation would spend most of its triangles inside the nostrils."""
    starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    neighbours = csr_array((np.ones(len(starts)), (starts, ends)))
    for _ in range(_SMOOTHING_PASSES):
        vertices = neighbours @ vertices / neighbours.sum(axis=1)[:, None]
    return vertices


def in_face(vertices: Floats, marks: Floats) -> NDArray[np.bool_]:
    """From the forehead to the chin, and forward of the jaw line."""
    (_, y, z), jaw = vertices.T, marks[: landmarks.CHIN + 1]
    top = marks[landmarks.LEFT_BROW, 1].min() - 8 * _WIRE_MARGIN_MM
    behind = np.interp(y, [top, *jaw[:, 1]], [marks[landmarks.LEFT_BROW[0], 2], *jaw[:, 2]])
    return (y > top) & (y < jaw[-1, 1] + _WIRE_MARGIN_MM) & (z < behind + _WIRE_MARGIN_MM)


def _decimate(vertices: Floats, triangles: Indices, count: int) -> Indices:
    """About `count` triangles, on some of the same vertices, so that the modes need no resampling."""
    import fast_simplification

    used = np.unique(triangles)
    points, reduced = fast_simplification.simplify(
        vertices[used].astype(np.float64), np.searchsorted(used, triangles), target_count=count
    )
    reduced = used[KDTree(vertices[used]).query(points)[1]][reduced]
    return reduced[(reduced != np.roll(reduced, 1, axis=1)).all(axis=1)]


def _eyeball() -> tuple[NDArray[np.float64], Indices]:
    """A unit ball that looks along -Z, with rings at the edges of the pupil and the iris."""
    polar, around = np.radians(_EYE_RINGS)[:, None], np.arange(_EYE_SPOKES) * 2 * np.pi / _EYE_SPOKES
    x, y = np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around)
    grid = np.arange(x.size).reshape(x.shape)
    inner, outer = grid[:-1], grid[1:]
    next_inner, next_outer = np.roll(inner, -1, axis=1), np.roll(outer, -1, axis=1)
    triangles = np.stack([inner, next_outer, outer, inner, next_inner, next_outer], axis=-1)
    return np.dstack([x, y, 0 * x - np.cos(polar)]).reshape(-1, 3), triangles.reshape(-1, 3)
