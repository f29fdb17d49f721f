"""The avatar streams, as read by two independent clients."""

import socket
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pylivelinkface import FaceBlendShape, PyLiveLinkFace
from scipy.spatial.transform import Rotation
from vmcp import events
from vmcp.facades import on_receive
from vmcp.osc import OSC
from vmcp.osc.backend.osc4py3 import as_eventloop
from vmcp.typing import Bone, TrackingState

import aomtrack
from aomtrack.blendshapes import NAMES, Blendshapes
from aomtrack.outputs.avatar import AvatarFrame
from aomtrack.outputs.streams import LiveLinkOutput, VmcOutput
from aomtrack.outputs.vmc import EYE_TURN, VmcEncoder, VmcShapes
from aomtrack.outputs.vrm import PRESETS
from aomtrack.pose import Pose
from media import faces, result, wait_until

RIGHT_DOWN_CLOCKWISE = (0.4, 0.1, 0.2)
WINK_AND_GLANCE = {"eyeBlinkLeft": 1, "jawLeft": 0.25, "eyeLookOutRight": 0.5, "eyeLookDownRight": 0.25}


def performer(angles=RIGHT_DOWN_CLOCKWISE, shapes=WINK_AND_GLANCE, calibration=None, closed=(False, False)):
    weights = Blendshapes(np.array([shapes.get(name, 0) for name in NAMES], float))
    return SimpleNamespace(
        primary=True, pose=turned(angles), blendshapes=weights, calibration=calibration, eyes_closed=closed
    )


def turned(angles):
    return Pose(np.column_stack([Rotation.from_euler("YXZ", angles).as_matrix(), (0, 0, 500)]))


def frame_of(*found):
    return result(faces(1)[0], list(found), 31)


@pytest.fixture(scope="module")
def osc():
    with OSC(as_eventloop).open() as system:  # It can start only once in a process.
        yield system


@pytest.fixture
def vmc(osc):
    """Gives an output, and a function that sends a frame and returns what vmcp made of it."""
    with socket.socket(type=socket.SOCK_DGRAM) as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    received, output = [], VmcOutput(f"127.0.0.1:{port}")
    kinds = "State", "RelativeTime", "BoneTransform", "BlendShape", "BlendShapeApply"

    def send(*found):
        received.clear()
        output.write(frame_of(*found))
        wait_until(lambda: osc.run() or (received and isinstance(received[-1], events.BlendShapeApplyEvent)))
        state, time, *others, _ = received
        shapes = [each for each in others if isinstance(each, events.BlendShapeEvent)]
        assert time.delta == pytest.approx(31 / 25)
        return SimpleNamespace(
            tracking=state.tracking_state,
            shapes={each.key: each.value for each in shapes},
            bones={
                each.joint: Rotation.from_quat([getattr(each.rotation, part) for part in "xyzw"])
                for each in others
                if isinstance(each, events.BoneTransformEvent)
            },
        )

    receiver = osc.create_receiver("127.0.0.1", port, f"avatar {port}").open()
    for kind in kinds:
        on_receive(receiver, getattr(events, f"{kind}Event"), received.append)
    yield output, send
    output.close()


def moving(shapes):
    return {name: weight for name, weight in shapes.items() if weight}


def test_vmc_turns_the_head_and_eyes_in_unitys_axes(vmc):
    output, send = vmc
    output.encoder.shapes = VmcShapes.ARKIT
    seen = send(face := performer())
    assert seen.tracking == TrackingState.OK
    assert list(seen.shapes) == [name[0].upper() + name[1:] for name in NAMES]
    assert [seen.shapes[name[0].upper() + name[1:]] for name in NAMES] == list(face.blendshapes.weights)
    np.testing.assert_allclose(seen.bones[Bone.HEAD].as_matrix(), face.pose.rotation, atol=1e-6)
    for bone in (Bone.HEAD, Bone.RIGHT_EYE):
        right, up, _ = seen.bones[bone].apply((0, 0, 1))  # +Z is ahead of the avatar, and +X is its right.
        assert right > 0.08 and up < -0.04
    assert seen.bones[Bone.RIGHT_EYE].as_euler("YXZ") == pytest.approx(
        [EYE_TURN / 2, EYE_TURN / 4, 0], abs=1e-6
    )
    assert seen.bones[Bone.LEFT_EYE].magnitude() == 0


@pytest.mark.parametrize(
    ("shapes", "presets"),
    [
        ({}, {}),
        ({"jawOpen": 0.2}, {"A": 0.5}),
        ({"mouthLowerDownLeft": 0.5, "mouthLowerDownRight": 0.5}, {"I": 1}),
        ({"mouthPucker": 0.75}, {"U": 0.75}),
        ({"jawOpen": 0.9, "mouthStretchLeft": 1, "mouthStretchRight": 1}, {"E": 1}),
        ({"jawOpen": 0.9, "mouthFunnel": 0.75}, {"O": 0.75, "A": 0.25}),
        ({"eyeBlinkLeft": 1, "eyeBlinkRight": 0.25}, {"Blink": 0.25, "Blink_L": 0.75}),
        ({"eyeLookOutLeft": 1, "eyeLookInRight": 1, "eyeLookUpLeft": 1}, {"LookLeft": 1, "LookUp": 0.5}),
        ({"mouthSmileLeft": 1, "mouthSmileRight": 1}, {"Joy": 1}),
    ],
)
def test_vmc_sends_vrms_presets_by_default(vmc, shapes, presets):
    seen = vmc[1](performer(shapes=shapes))
    assert tuple(seen.shapes) == PRESETS and moving(seen.shapes) == pytest.approx(presets)


def test_vmc_shuts_a_closed_eye_wholly_and_can_send_shapes_alone(vmc):
    output, send = vmc
    output.encoder.bones = False
    seen = send(performer(shapes={"eyeBlinkRight": 0.6}, closed=(True, False)))
    assert not seen.bones and moving(seen.shapes) == {"Blink_R": 1}


def test_vmc_rests_the_shapes_that_it_stops_sending():
    encoder, talking = VmcEncoder(), AvatarFrame(True, np.full(52, 0.5))
    encoder.packets(talking, 0)
    encoder.shapes = VmcShapes.ARKIT
    assert VmcEncoder().packets(AvatarFrame(), 0)[-1] in encoder.packets(talking, 0)
    assert max(map(len, encoder.packets(talking, 0))) <= 1452  # An Ethernet frame, over IPv6.


def test_vmc_mirrors_and_rests(vmc):
    output, send = vmc
    output.mirror, output.encoder.shapes = True, VmcShapes.ARKIT
    seen = send(performer())
    mirrored = {"EyeBlinkRight": 1, "JawRight": 0.25, "EyeLookOutLeft": 0.5, "EyeLookDownLeft": 0.25}
    assert moving(seen.shapes) == mirrored
    assert seen.bones[Bone.HEAD].as_euler("YXZ") == pytest.approx((-0.4, 0.1, -0.2), abs=1e-6)
    assert seen.bones[Bone.LEFT_EYE].apply((0, 0, 1))[0] < -0.08
    lost = send()
    assert lost.tracking != TrackingState.OK and not moving(lost.shapes)
    assert lost.bones[Bone.HEAD].approx_equal(seen.bones[Bone.HEAD])


@pytest.fixture
def live_link():
    """Gives an output, and a function that sends a frame and returns PyLiveLinkFace's values, or None."""

    def send(*found):
        output.write(frame_of(*found))
        has_face, decoded = PyLiveLinkFace.decode(receiver.recv(4096))
        if not has_face:
            return None
        assert (decoded.name, decoded.fps, decoded._version, decoded._frames) == ("aomtrack", 60, 6, 74)
        return {key.name[0].lower() + key.name[1:]: decoded.get_blendshape(key) for key in FaceBlendShape}

    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(20)
        output = LiveLinkOutput(f"127.0.0.1:{receiver.getsockname()[1]}")
        yield output, send
        output.close()


def test_live_link_has_each_shape_in_its_place(live_link):
    _, send = live_link
    shapes = dict(zip(NAMES, np.linspace(0, 1, 52), strict=True))
    seen = send(performer(shapes=shapes))
    assert {name: seen[name] for name in NAMES} == pytest.approx(shapes)


def test_live_link_has_the_phones_signs_and_rests_before_it_says_no_face(live_link):
    output, send = live_link
    head = {"headYaw": -0.4, "headPitch": -0.1, "headRoll": -0.2}
    eye = {
        "rightEyeYaw": 0.29,
        "rightEyePitch": 0.155,
        "rightEyeRoll": np.arctan(np.sin(0.29) * np.tan(0.155)),
    }
    assert moving(send(performer())) == pytest.approx(WINK_AND_GLANCE | head | eye)
    assert moving(send()) == pytest.approx(head)
    assert send() is None
    output.mirror = True
    seen = send(performer())
    assert [seen[key] for key in ("eyeBlinkRight", "headYaw", "leftEyeYaw")] == pytest.approx([1, 0.4, -0.29])


def test_the_head_is_measured_from_the_calibration_unless_it_was_centred(live_link):
    output, send = live_link
    calibration = aomtrack.Calibration((0,) * 52, (0,) * 4, turned(RIGHT_DOWN_CLOCKWISE).angles, (0, 0, 500))
    assert send(performer(calibration=calibration))["headYaw"] == pytest.approx(0, abs=1e-6)
    output.centre = Pose.from_angles((0, 0, 0), (0, 0, 500))
    assert send(performer(calibration=calibration))["headYaw"] == pytest.approx(-0.4)


def test_a_hidden_mouth_is_at_rest(live_link):
    _, send = live_link
    (smiling,) = aomtrack.find_faces(faces(1)[0])
    covered = replace(smiling, visibility=np.float32(np.arange(68) < 48))
    assert send(smiling)["mouthSmileLeft"] > 0.2
    seen = send(covered)
    assert not any(seen[name] for name in NAMES if name.startswith(("mouth", "jaw")))
    assert np.isfinite(list(seen.values())).all()
