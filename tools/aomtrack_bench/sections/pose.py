"""Head pose"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.spatial.transform import Rotation

from aomtrack.analysis.head_pose import estimate_pose, frontal_points
from aomtrack.landmarks import eye_span
from aomtrack.model.head import Head
from aomtrack.pose import Camera, Pose
from aomtrack.training.evaluation import labelled_yaw
from aomtrack_bench.bench import OURS, PEER, Bench, Race
from aomtrack_bench.footage.scene import FRAME_SIZE
from aomtrack_bench.runs import Run
from aomtrack_bench.sections.clips import TALKING, TURNING
from aomtrack_bench.sections.expressions import BLINKING, CLOSED, LIPS, OPEN, opening, reference_openness
from aomtrack_bench.table import Row, at_most

TOP_ANGLE = 30
_PROJECTIONS = 1000
_FRONTAL_YAW = 10
_POINT_NOISE = 0.01
_RELIEF_ERROR = 0.1
_TREND_FRAMES = 31
_MESH_RIGHT, _MESH_LEFT, _MESH_NOSE_BASE, _MESH_FOREHEAD = [263, 356, 454], [33, 127, 234], 2, 10


def rows(bench: Bench) -> Iterator[Row]:
    head = bench.settings["model"].head
    yield from _projection_rows(bench, head)
    turns = bench.follow_clip(TURNING)
    if PEER in turns:
        ours, peer = _our_angles(turns[OURS], head), _mesh_angles(turns[PEER])
        both = np.isfinite(ours + peer).all(axis=1)
        for axis, our, their in zip(("pitch", "yaw", "roll"), ours[both].T, peer[both].T, strict=True):
            offset, slope = np.mean(our - their), np.polyfit(their, our, 1)[0]
            note = (
                f"offset {offset:+.1f}°, slope {slope:.2f}, correlation {np.corrcoef(our, their)[0, 1]:.3f}"
            )
            measure = f"{TURNING}, {axis}: mean difference from the mesh's, less the offset"
            yield Row(measure, np.abs(our - their - offset).mean(), "{:.1f}°", note=note)

    talking = [_talking_shift(bench.follow_clip(name), head) for name in TALKING]
    blinking = [_blinking_shift(bench.follow_clip(name), head) for name in (*TALKING, BLINKING)]
    for title, shifts in (("talking", talking), ("blinking", blinking)):
        worst = {name: max(shift[name] for shift in shifts) for name in turns}
        yield Row(
            f"Pose moved by {title}, worst clip and axis", worst[OURS], "{:.1f}°", at_most(2), worst.get(PEER)
        )


def _projection_rows(bench: Bench, head: Head) -> Iterator[Row]:
    random, camera = np.random.default_rng(0), Camera.for_frame(*FRAME_SIZE)
    labels = [face.points for face in next(iter(bench.face_sets.values()))]
    people = []
    for points in labels:
        if abs(labelled_yaw(points, head)) < _FRONTAL_YAW:
            lens = Camera(camera.focal * 4, *points.mean(axis=0))
            frontal = frontal_points(points, head, lens, estimate_pose(points, head, lens))
            people.append(np.column_stack([frontal, head.points[:, 2]]))

    def errors(faces: Sequence[NDArray[np.float64]], noise: float = 0, relief: float = 0) -> Iterator[float]:
        for index in range(_PROJECTIONS):
            angles = np.radians(random.uniform(-TOP_ANGLE, TOP_ANGLE, 3))
            truth = Pose.from_angles(tuple(angles), tuple(random.uniform((-150, -100, 400), (150, 100, 900))))
            face = faces[index % len(faces)] * (1, 1, 1 + random.uniform(-relief, relief))
            points = camera.project(truth.apply(face))
            points += random.normal(0, noise * eye_span(points), points.shape)
            found = estimate_pose(points, head, camera).relative_to(truth)
            yield math.degrees(Rotation.from_matrix(np.array(found.rotation)).magnitude())

    measure = f"Error on projections of the learned head within ±{TOP_ANGLE}°, at worst"
    yield Row(measure, max(errors([head.points])), "{:.1f}°", at_most(3))
    exact, rough = list(errors(people)), list(errors(people, _POINT_NOISE, _RELIEF_ERROR))
    measure = f"The same for {len(people)} people's own face shapes, at worst"
    note = f"mean {np.mean(exact):.1f}°, 99th percentile {np.percentile(exact, 99):.1f}°"
    yield Row(measure, max(exact), "{:.1f}°", at_most(3), note=note)
    measure = f"The same with {_POINT_NOISE:.0%} noise and depths off by up to {_RELIEF_ERROR:.0%}, mean"
    yield Row(measure, float(np.mean(rough)), "{:.1f}°", at_most(3), note=f"worst {max(rough):.1f}°")


def _our_angles(run: Run, head: Head) -> NDArray[np.float64]:
    """(frames, 3) degrees about the line of sight, which is how the mesh is posed."""
    camera, angles = Camera.for_frame(*run.size), []
    for points in run.points[:, 0]:
        pose = estimate_pose(points, head, camera)
        x, y, z = pose.position
        sight = Pose.from_angles((-math.atan2(y, z), math.atan2(x, math.hypot(y, z)), 0), pose.position)
        angles.append(pose.relative_to(sight).degrees)
    return np.array(angles)


def _mesh_angles(run: Run) -> NDArray[np.float64]:
    """(frames, 3) degrees, from the mesh's own 3D points: temple to temple, and forehead to nose."""
    angles = np.full((len(run.reports), 3), np.nan)
    for (frame, _), match in run.matches.items():
        mesh = run.reports[frame].meshes[match]
        across = mesh[_MESH_RIGHT].mean(axis=0) - mesh[_MESH_LEFT].mean(axis=0)
        away = np.cross(across, mesh[_MESH_NOSE_BASE] - mesh[_MESH_FOREHEAD])
        axes = np.column_stack([across, np.cross(away, across), away])
        angles[frame] = Pose(np.column_stack([axes / np.linalg.norm(axes, axis=0), np.zeros(3)])).degrees
    return angles


def _talking_shift(runs: Race, head: Head) -> dict[str, float]:
    mouth = opening(runs[OURS].truth[:, 0], *LIPS)
    shut, wide = np.nanpercentile(mouth, [10, 90])
    return _shift(runs, head, (mouth >= wide, mouth <= shut))


def _blinking_shift(runs: Race, head: Head) -> dict[str, float]:
    eyes = reference_openness(runs[OURS], 0)
    return _shift(runs, head, (eyes < CLOSED, eyes > OPEN))


def _shift(runs: Race, head: Head, groups: Sequence[NDArray[np.bool_]]) -> dict[str, float]:
    """The largest difference in mean angle between two groups of frames, once slow head motion is removed."""
    shifts = {}
    for name, run in runs.items():
        angles = _our_angles(run, head) if name == OURS else _mesh_angles(run)
        seen = np.isfinite(angles).all(axis=1)
        quick = angles[seen] - median_filter(angles[seen], (_TREND_FRAMES, 1))
        first, second = (quick[group[seen]] for group in groups)
        shifts[name] = np.abs(first.mean(axis=0) - second.mean(axis=0)).max() if len(first) else 0.0
    return shifts
