import json
import socket
import struct
import threading
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import aomtrack
from aomtrack.analysis import analyser
from aomtrack.files import partial_path, safe_output
from aomtrack.finders import StillFinder
from aomtrack.outputs import OutputError, open_file_output, streams
from aomtrack.outputs.recording import Recording
from aomtrack.pipeline import Pipeline
from aomtrack.pose import Pose
from aomtrack.results import columns
from aomtrack.signals import SHUT
from aomtrack.sources import open_source
from aomtrack.sources.demo import DemoSource
from aomtrack.training.labels import read_faces
from media import RATE, beep_time, faces, number_of, numbered, result, wait_until, write_video

X, Y = ([f"{axis}_{point}" for point in range(68)] for axis in "xy")
POSE = ["pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"]


@pytest.fixture(scope="module")
def face():
    return aomtrack.find_faces(faces(1)[0])[0]


def posed(face, degrees=(0, 0, 0), position=(0, 0, 500), blink=False):
    """The model's own head, seen in a known pose."""
    head = face.geometry.head.points.copy()
    read = face.signals.copy()
    read[SHUT] = 9 if blink else -9
    return replace(
        face,
        signals=read,
        points=face.camera.project(Pose.from_angles(np.radians(degrees), position).apply(head)),
    )


def write(path, results, complete=True):
    output = open_file_output(path, DemoSource())
    for each in results:
        output.write(each)
    output.close(complete)
    return path


@pytest.fixture(scope="module")
def three_frames(face):
    other, second = replace(face, id=3, points=face.points + 10), replace(face, primary=False)
    return [result(faces(1)[0], found, index) for index, found in enumerate(([other, second], [], [face]))]


def test_csv_has_openfaces_columns_and_units(tmp_path, face, three_frames):
    table = pd.read_csv(write(tmp_path / "out.csv", three_frames))
    assert list(table)[:147] == ["frame", "face_id", "timestamp", "confidence", "success", *POSE, *X, *Y]
    assert table[["frame", "face_id", "success", "primary"]].to_numpy().tolist() == [
        [1, 3, 1, 1], [1, 0, 1, 0], [2, 0, 0, 0], [3, 0, 1, 1]
    ]  # fmt: skip
    assert table.timestamp.tolist() == [0, 0, 0.04, 0.08]
    last = table.iloc[-1]
    np.testing.assert_allclose(np.column_stack([last[X], last[Y]]), face.points, atol=0.006)
    np.testing.assert_allclose(last[POSE], [*face.pose.position, *face.pose.angles], atol=0.006)
    assert last.mouth_width == pytest.approx(face.expression.mouth_width, abs=0.006)
    assert table.iloc[2][X + POSE].isna().all()


def test_npz_and_json_lines_say_the_same(tmp_path, face, three_frames):
    arrays = np.load(write(tmp_path / "out.npz", three_frames))
    lines = [
        json.loads(line) for line in write(tmp_path / "out.jsonl", three_frames).read_text().splitlines()
    ]
    assert arrays["frame"].tolist() == [1, 1, 2, 3] and arrays["success"].tolist() == [
        True,
        True,
        False,
        True,
    ]
    assert [[each["id"] for each in line["faces"]] for line in lines] == [[3, 0], [], [0]]
    for points in (arrays["points"][-1], lines[-1]["faces"][0]["points"]):
        np.testing.assert_allclose(points, face.points, atol=0.006)
    assert np.isnan(arrays["points"][2]).all()
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "out.jsonl",
        "out.jsonl.aomtrack.json",
        "out.npz",
    ]


def test_every_format_has_the_primary_flag_and_visibility(tmp_path, face):
    visibility = np.linspace(0, 1, 68, dtype=np.float32)
    results = [result(faces(1)[0], [replace(face, primary=False, visibility=visibility)])]
    arrays = np.load(write(tmp_path / "out.npz", results))
    (described,) = json.loads(write(tmp_path / "out.jsonl", results).read_text())["faces"]
    table = pd.read_csv(write(tmp_path / "out.csv", results))
    assert [arrays["primary"][0], described["primary"], table.primary[0]] == [False] * 3
    np.testing.assert_allclose(
        [arrays["visibility"][0], described["visibility"]], [visibility] * 2, atol=0.006
    )
    np.testing.assert_allclose(arrays["pose"], table[POSE], atol=0.001)


def test_a_new_column_reaches_all_three_formats(tmp_path, face, three_frames, monkeypatch):
    box = columns.Column("box", lambda face: face.box, shape=(4,), headers=("l", "t", "r", "b"))
    monkeypatch.setattr(columns, "COLUMNS", (*columns.COLUMNS, box))
    csv, npz, jsonl = (write(tmp_path / f"out.{kind}", three_frames) for kind in ("csv", "npz", "jsonl"))
    line = json.loads(jsonl.read_text().splitlines()[-1])
    boxes = pd.read_csv(csv).iloc[-1, -4:], np.load(npz)["box"][-1], line["faces"][0]["box"]
    np.testing.assert_allclose(boxes, [face.box] * 3, atol=0.006)


def test_each_track_has_its_own_blinks_and_old_tracks_are_dropped(face):
    step, opened, winking = analyser.FaceAnalyser(), posed(face), posed(face, blink=True)
    step.update([opened, replace(opened, id=1)], 0)
    seen = step.update([winking, replace(opened, id=1)], 0.04)
    assert (seen[0].eyes_closed, seen[1].eyes_closed) == ((True, False), (False, False))
    step.update([replace(opened, id=2 + number) for number in range(analyser.MAX_TRACKS)], 0.08)
    assert step.update([opened], 0.12)[0].blinks == ()


def test_a_wink_is_a_column_and_an_event(tmp_path, face):
    found = ([posed(face, blink=index in (5, 6))] for index in range(9))
    source = DemoSource((64, 48), RATE)
    source.frame_count = 9
    outputs = [open_file_output(tmp_path / name, source) for name in ("out.csv", "out.jsonl")]
    Pipeline(
        source, SimpleNamespace(state="tracking", left_out=0, update=lambda *_: next(found)), outputs
    ).run()
    table = pd.read_csv(tmp_path / "out.csv")
    assert table.frame[table.left_eye_closed == 1].tolist() == [6, 7] and not table.right_eye_closed.any()
    line = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[7])
    assert line["faces"][0]["blinks"] == [{"eye": "left", "start": 0.2, "end": 0.28}]


@pytest.mark.parametrize(("suffix", "tolerance"), [(".pts", 0.001), (".xml", 0.5)])
def test_labels_are_read_back_for_training(tmp_path, face, suffix, tolerance):
    photo = tmp_path / 'Tom & "Zoë" <1>.png'
    cv2.imwrite(str(photo), faces(1)[0])
    source = open_source(photo)
    Pipeline(source, StillFinder(), [open_file_output(photo.with_suffix(suffix), source)]).run()
    (labelled,) = read_faces(tmp_path if suffix == ".pts" else photo.with_suffix(suffix))
    assert labelled.image == photo
    np.testing.assert_allclose(labelled.points, face.points, atol=tolerance)


def test_a_file_name_stays_text_in_its_cell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite(name := '=1+1,"a".png', next(numbered(1)))
    source = open_source(name)
    Pipeline(source, None, [open_file_output("out.csv", source)]).run()
    (cell,) = pd.read_csv("out.csv").file
    assert cell.startswith(".") and Path(cell).samefile(name)


@pytest.mark.parametrize("suffix", [".csv", ".npz", ".jsonl", ".mp4"])
def test_an_unfinished_run_leaves_the_earlier_output_alone(tmp_path, three_frames, suffix):
    (path := tmp_path / f"out{suffix}").write_text("earlier")
    with pytest.raises(OutputError, match="--force"):
        open_file_output(path, DemoSource())
    output = open_file_output(path, DemoSource(), force=True)
    output.write(three_frames[0])
    output.close(complete=False)
    assert path.read_text() == "earlier" and partial_path(path).stat().st_size > 1000


def test_no_name_for_an_input_can_be_written(tmp_path):
    (given := tmp_path / "in.partial.mp4").write_text("precious")
    (tmp_path / "link.mp4").symlink_to(given)
    (tmp_path / "hard.mp4").hardlink_to(given)
    for name in ("in.partial.mp4", "in.mp4", "link.mp4", "hard.mp4"):
        with (
            pytest.raises(OutputError, match="an input"),
            safe_output(tmp_path / name, inputs=[given], force=True),
        ):
            pass


def test_a_file_that_appears_meanwhile_is_not_replaced(tmp_path):
    with pytest.raises(OutputError, match="meanwhile"), safe_output(path := tmp_path / "out.csv") as partial:
        partial.write_text("ours")
        path.write_text("theirs")
    assert (path.read_text(), partial.read_text()) == ("theirs", "ours")


@pytest.mark.parametrize(("suffix", "kilobytes"), [(".csv", 15), (".mp4", 100)])
def test_a_full_disk_is_one_error_and_leaves_what_fitted(tmp_path, face, suffix, kilobytes):
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    noise = np.random.default_rng(0).integers(0, 255, (120, 64, 64, 3), np.uint8)
    output = open_file_output(path := tmp_path / f"out{suffix}", DemoSource())
    resource.setrlimit(resource.RLIMIT_FSIZE, (kilobytes * 1000, before[1]))
    try:
        with pytest.raises(OutputError, match="cannot write"):
            try:
                for index, image in enumerate(noise):
                    output.write(result(image, [face], index))
            finally:
                output.close(complete=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    if suffix == ".csv":
        assert set(pd.read_csv(partial_path(path)).primary) == {1}
    else:
        with open_source(partial_path(path)) as source:
            assert source.frame_count > 10


@pytest.mark.parametrize(("name", "sound", "start"), [("a.mp4", "aac", 0), ("b.mkv", "pcm_s16le", 3)])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_annotated_video_keeps_the_times_and_the_sound(tmp_path, name, sound, start, suffix):
    times = [index / RATE for index in (0, 1, 2, 9, 10, 11, 20, 30)]
    images = (image[:63, :95] for image in numbered(8))
    given = write_video(
        tmp_path / name, images, pix_fmt="yuv444p", times=[start + t for t in times], sound=sound
    )
    source = open_source(given)
    Pipeline(source, None, [open_file_output(path := tmp_path / f"out{suffix}", source)]).run()
    with av.open(str(path)) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        frames = list(container.decode(video=0))
    assert [frame.time - frames[0].time for frame in frames] == pytest.approx(times)
    assert [number_of(frame.to_ndarray(format="bgr24")) for frame in frames] == [*range(8)]
    assert beep_time(path) - frames[0].time == pytest.approx(0.5, abs=0.01)


def test_annotated_video_draws_on_the_landmarks(tmp_path, face):
    with open_source(write(tmp_path / "out.mp4", [result(faces(1)[0], [face])])) as source:
        change = cv2.absdiff(source.read().image, faces(1)[0]).max(axis=2)
    across, down = np.rint(face.points).astype(int).T
    assert np.median(change[down, across]) > 40 > np.percentile(change[:, :60], 99)


def test_a_recording_is_clean_starts_at_zero_and_plays_before_it_is_closed(tmp_path, face):
    recording = Recording(path := tmp_path / "take.mp4")
    for index, image in enumerate(numbered(40)):
        wait_until(lambda: not recording._video.behind)
        recording.write(result(image, [face], 100 + 2 * index, 7 + index / RATE))

    def playable():
        with av.open(str(partial_path(path))) as container:
            return sum(1 for packet in container.demux() if packet.size)

    wait_until(lambda: playable() >= 40 - RATE)
    recording.close()
    table = pd.read_csv(tmp_path / "take.csv")
    with open_source(path) as source:
        frames = list(source)
    assert [number_of(frame.image) + 1 for frame in frames] == table.frame.tolist() == [*range(1, 41)]
    assert [frame.timestamp for frame in frames] == pytest.approx(table.timestamp)
    assert "encode" not in [thread.name for thread in threading.enumerate()]


def test_a_recording_matches_its_csv_after_a_reconnect_at_another_size(tmp_path):
    source = DemoSource((320, 240))
    frames = iter([source.read(), replace(DemoSource((640, 360)).read(), index=1, timestamp=0.04)])
    source.live, source.read = True, lambda: next(frames, None) or pipeline.stop()
    pipeline = Pipeline(source, StillFinder(), [Recording(tmp_path / "take.mp4")])
    pipeline.run()
    with open_source(tmp_path / "take.mp4") as recording:
        seen = aomtrack.find_faces(list(recording)[1].image)[0].points
    row = pd.read_csv(tmp_path / "take.csv").iloc[1]
    assert np.abs(np.column_stack([row[X], row[Y]]) - seen).mean() < 1


def test_every_output_holds_64_faces(tmp_path, face):
    small = (face.points - face.points.min(axis=0)) * 40 / np.ptp(face.points[:, 0])
    corners = [(10 + 80 * (number % 8), 15 + 58 * (number // 8)) for number in range(64)]
    crowd = [replace(face, id=n, points=small + at, primary=n == 0) for n, at in enumerate(corners)]
    results = [result(np.zeros((480, 640, 3), np.uint8), crowd)]
    csv, npz, jsonl, mp4 = (
        write(tmp_path / f"out.{kind}", results) for kind in ("csv", "npz", "jsonl", "mp4")
    )
    assert pd.read_csv(csv).face_id.tolist() == np.load(npz)["face_id"].tolist() == [*range(64)]
    assert len(json.loads(jsonl.read_text())["faces"]) == 64
    with open_source(mp4) as video:
        image = video.read().image
    assert all(image[tuple(np.rint(each.points[8, ::-1]).astype(int))].max() > 60 for each in crowd)


@pytest.fixture
def receiver():
    with socket.socket(type=socket.SOCK_DGRAM) as listening:
        listening.bind(("127.0.0.1", 0))
        listening.settimeout(20)
        yield listening


def sent(kind, receiver, found, image=None):
    output = kind(f":{receiver.getsockname()[1]}")
    output.write(result(faces(1)[0] if image is None else image, found))
    output.close()
    return receiver.recv(4096)


def parse_bundle(packet):
    assert packet[:8] == b"#bundle\0"
    messages, at = {}, 16
    while at < len(packet):
        (size,) = struct.unpack_from(">i", packet, at)
        message, at = packet[at + 4 : at + 4 + size], at + 4 + size
        address = message[: message.index(0)]
        rest = message[len(address) // 4 * 4 + 4 :]
        types = rest[: rest.index(0)]
        messages[address.decode()] = struct.unpack(">" + types[1:].decode(), rest[len(types) // 4 * 4 + 4 :])
    return messages


def test_opentrack_gets_centimetres_and_degrees_in_its_own_signs_and_order(receiver, face):
    degrees = Rotation.from_euler("YXZ", (20, 10, 5), degrees=True).as_euler("XYZ", degrees=True)
    down_left_clockwise = posed(face, degrees, (30, 40, 600))
    packet = sent(streams.OpentrackOutput, receiver, [down_left_clockwise, face])
    assert struct.unpack("<6d", packet) == pytest.approx((3, -4, 60, 20, -10, 5), abs=0.2)


def test_osc_speaks_faceosc(receiver, face):
    ahead = posed(face)
    doubled = 2 * ahead.points + 0.5  # From 320×240 to 640×480.
    messages = parse_bundle(sent(streams.OscOutput, receiver, [ahead, face]))
    assert len(messages) == 13 and messages["/found"] == (1,)
    assert messages["/pose/position"] == pytest.approx((319.5, 239.5), abs=1)
    assert messages["/pose/orientation"] == pytest.approx((0, 0, 0), abs=0.01)
    np.testing.assert_allclose(messages["/raw"], np.delete(doubled, [60, 64], 0).ravel(), atol=0.001)
    mouth = messages["/gesture/mouth/width"][0]
    assert 12 < mouth < 18
    assert mouth * messages["/pose/scale"][0] == pytest.approx(np.ptp(doubled[[48, 54], 0]), rel=0.1)
    assert parse_bundle(sent(streams.OscOutput, receiver, [])) == {"/found": (0,)}


def test_osc_rests_a_hidden_mouth(receiver, face):
    covered = replace(face, visibility=np.float32(np.arange(68) < 48))
    seen, hidden = (parse_bundle(sent(streams.OscOutput, receiver, [each])) for each in (face, covered))
    assert seen["/gesture/mouth/height"][0] > 0.5 and hidden["/gesture/mouth/height"] == (0,)
    assert hidden["/gesture/eye/left"] == pytest.approx(seen["/gesture/eye/left"], rel=0.05)


def test_osc_fits_a_wide_frame_into_faceoscs_picture(receiver, face):
    points = face.points.copy()
    points[:2] = (-0.5, -0.5), (1279.5, 719.5)
    packet = sent(
        streams.OscOutput, receiver, [replace(face, points=points)], np.zeros((720, 1280), np.uint8)
    )
    assert parse_bundle(packet)["/raw"][:4] == pytest.approx((-0.5, 59.5, 639.5, 419.5))


def test_resting_faces_send_what_faceosc_sends(receiver, shared_data):
    photos = sorted((shared_data / "studio").glob("*_neutral_front.jpg"))[::4]
    found = [aomtrack.find_faces(cv2.imread(str(photo)), min_face=80, fov=30) for photo in photos]
    bundles = [parse_bundle(sent(streams.OscOutput, receiver, each)) for each in found]
    resting = {"eyebrow/left": 6.75, "eyebrow/right": 6.75, "eye/left": 2.9, "jaw": 21.9, "nostrils": 6.9}
    medians = {name: np.median([bundle[f"/gesture/{name}"] for bundle in bundles]) for name in resting}
    assert medians == pytest.approx(resting, rel=0.08)


@pytest.mark.parametrize("protocol", streams.PROTOCOLS, ids=lambda protocol: protocol.name)
def test_a_stream_follows_only_the_primary_face(receiver, face, protocol):
    def packets(*frames):
        output = protocol.open(f":{receiver.getsockname()[1]}")
        for found in frames:
            output.write(result(faces(1)[0], found))
        output.close()
        receiver.sendto(b"end", receiver.getsockname())
        return list(iter(lambda: receiver.recv(4096), b"end"))

    bystander = replace(posed(face, (0, 30, 0)), id=1, primary=False)
    assert packets([bystander], [bystander, face]) == packets([], [face]) != []


def test_a_listener_may_leave_and_come_back(receiver, face):
    address = receiver.getsockname()
    output = streams.OpentrackOutput(f"{address[0]}:{address[1]}")
    receiver.close()
    for _ in range(3):
        output.write(result(faces(1)[0], [face]))
    with socket.socket(type=socket.SOCK_DGRAM) as back:
        back.bind(address)
        back.settimeout(20)
        output.write(result(faces(1)[0], [face]))
        assert len(back.recv(100)) == 48
    output.close()


def test_addresses():
    for text, expected in {
        "": ("127.0.0.1", 7),
        "9000": ("127.0.0.1", 9000),
        "studio": ("studio", 7),
        "[::1]:9000": ("::1", 9000),
    }.items():
        assert streams.parse_address(text, 7) == expected
    for text in (":0", ":70000", "studio:port", "udp://studio:1"):
        with pytest.raises(OutputError, match="HOST:PORT"):
            streams.parse_address(text, 7)
