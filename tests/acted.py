"""Results in which the signals are given exactly, with no video behind them."""

import numpy as np

from aomtrack.blendshapes import INDICES
from aomtrack.pose import Pose, rotation_of
from aomtrack.results.formats import Layout
from aomtrack.results.rows import Block, clear_faces, empty_rows, put_action_units
from aomtrack.results.table import Collector
from drawn_head import view


def clock(seconds=10, rate=30):
    return np.arange(round(seconds * rate)) / rate


def bump(times, start, seconds):
    """From 0 to 1 and back."""
    return np.sin(np.pi * np.clip((times - start) / seconds, 0, 1)) ** 2


def during(times, start, end):
    return (times >= start) & (times < end)


def wave(times, start, cycles, hertz):
    return np.sin(2 * np.pi * np.clip((times - start) * hertz, 0, cycles))


def acted(times, lids=0, lips=0, smile=0, pitch=0, yaw=0, roll=0, pan=0, distance=600, absent=False):
    """One person. `lids` is 1 when shut, for both eyes or each. `pan` and `roll` move the camera."""
    rows, zeros = empty_rows(len(times)), np.zeros(len(times))

    def about(axis, degrees):
        return rotation_of(np.outer(np.radians(degrees + zeros), np.eye(3)[axis]))

    camera = about(2, roll) @ about(1, pan)
    turns = camera @ about(1, yaw) @ about(0, pitch)
    rows["frame"], rows["timestamp"] = 1 + np.arange(len(times)), times.round(6)
    rows["success"], rows["primary"], rows["confidence"] = True, True, 0.99
    rows["points"], rows["position"] = (
        view(position=(0, 0, distance)).round(2),
        (distance * camera[:, :, 2]).round(2),
    )
    rows["rotation"] = np.round([Pose(np.c_[turn, np.zeros(3)]).angles for turn in turns], 4)
    lids = (lids + np.zeros((2, len(times)))).T
    rows["expression"][:, :3] = np.c_[9 * (1 - lids), lips + zeros].round(2)
    rows["eyes_closed"], rows["blendshapes"] = lids > 0.8, 0
    rows["blendshapes"][:, [INDICES["eyeBlinkRight"], INDICES["eyeBlinkLeft"]]] = (0.1 + 0.8 * lids).round(3)
    for side in ("Left", "Right"):
        rows["blendshapes"][:, INDICES[f"mouthSmile{side}"]] = np.round(smile, 3)
    put_action_units(rows, rows["success"])
    clear_faces(rows, absent | (zeros > 0))
    collector = Collector(Layout())
    collector.add(Block(rows, {}))
    return collector.results()
