import json
import shutil
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
import pandas as pd
import PIL.Image
import pytest

import aomtrack
from aomtrack.batches.corpus import gather
from aomtrack.detection.proposals import Region
from aomtrack.jobs import Job, Run
from aomtrack.outputs.blurring.cover import LOST, UNSURE, Cover, Sightings
from aomtrack.results.corrections import Correction, Kind
from aomtrack.results.people import People
from aomtrack.sources import open_source
from made_up_tracks import made_up
from media import beep_time, faces, write_video
from test_command import aomtrack as command  # noqa: F401 - a fixture
from test_command import clip  # noqa: F401 - a fixture

NOISE = np.random.default_rng(0).integers(0, 255, (120, 420, 3), np.uint8)


@pytest.fixture
def run(command):  # noqa: F811
    return command


@pytest.fixture(scope="module")
def face():
    return aomtrack.find_faces(faces(1)[0])[0]


def test_points_on_the_head_project_onto_the_picture(face):
    pose = face.pose.fitted
    own = (face.points_3d - pose.position) @ pose.rotation
    np.testing.assert_allclose(face.project(own), face.points, atol=1e-6)
    eyes = face.points[36:48].reshape(2, 6, 2).mean(axis=1)
    np.testing.assert_allclose(face.project([(-32, -38, -5), (32, -38, -5)]), eyes, atol=4)
    with pytest.raises(aomtrack.AomtrackError, match="shaped"):
        face.project([1, 2])


def test_a_crop_is_the_same_however_the_picture_is_turned_or_scaled(face):
    image = faces(1)[0]
    moved = cv2.warpAffine(
        image, cv2.getRotationMatrix2D((160, 120), 70, 1.6) + np.array([[0, 0, 160], [0, 0, 120]]), (640, 480)
    )
    one, other = aomtrack.crop(image, face), aomtrack.crop(moved, aomtrack.find_faces(moved)[0])
    assert one.shape == (112, 112, 3) and np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.9
    dropped_jaw = replace(face, points=face.points + np.outer(np.isin(range(68), [7, 8, 9, 57, 66]), (0, 9)))
    assert abs(aomtrack.crop(image, dropped_jaw) - one.astype(int)).mean() < 1
    with pytest.raises(aomtrack.AomtrackError, match="size"):
        aomtrack.crop(image, face, 0)


def test_blur_covers_the_whole_head_and_leaves_the_rest(face):
    noise = np.random.default_rng(0).integers(0, 255, (240, 320), np.uint8)
    blurred = aomtrack.blur(noise, face)[..., 0]
    vertices = face.mesh.vertices
    above_the_neck = ((vertices - face.pose.position) @ face.pose.rotation)[:, 1] < 60
    x, y = face.camera.project(vertices[above_the_neck]).round().astype(int).clip(0, (319, 239)).T
    assert abs(blurred[y, x] - 127.0).max() < 10
    assert np.array_equal(blurred[:, :20], noise[:, :20])
    assert aomtrack.find_faces(aomtrack.blur(faces(1)[0], [face])) == []


def is_covered(cover, frame, x):
    return cover.applied(NOISE, frame)[45:55, x - 5 : x + 5].std() < 10


def test_a_head_is_covered_before_and_after_it_is_seen_and_through_gaps():
    seen = [{1: 0} if 50 <= frame < 60 or 160 <= frame < 170 else {} for frame in range(250)]
    sightings = Sightings(25)
    sightings.add(230, [Region(350 + 50j, 10)])
    cover = Cover(People(made_up(seen)), (), sightings, 25)
    assert [frame for frame in range(250) if is_covered(cover, frame, 100)] == list(range(25, 195))
    assert [frame for frame in range(200, 250) if is_covered(cover, frame, 350)] == list(range(205, 250))
    assert cover.checks == [(25, 194, LOST), (205, 249, UNSURE)]


def test_only_those_left_clear_are_clear_and_a_deleted_face_is_covered():
    tracks = made_up([{0: 0, 2: 1, 4: 2}] * 10)
    deleted = People(tracks, [Correction(Kind.DELETE, People(tracks).footprint_of(2))])
    sightings = Sightings(25)
    sightings.add(0, [Region(230 + 50j, 15)])
    cover = Cover(deleted, {1}, sightings, 25)
    assert [is_covered(cover, 0, x) for x in (10, 200, 260, 400)] == [True, False, True, True]


def test_a_blurred_video_has_the_sound_no_tags_and_no_face_even_past_max_faces(run):
    write_video(Path("plain.mov"), [np.hstack([each, each]) for each in faces(8)] * 2, sound="aac")
    with av.open("plain.mov") as plain, av.open("two.mov", "w") as tagged:
        copies = [tagged.add_stream_from_template(stream) for stream in plain.streams]
        for each in (tagged, *copies):
            each.metadata.update(title="Zebedee", handler_name="Zebedee")
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = copies[packet.stream.index]
            tagged.mux(packet)
    status, _, said = run("track two.mov --blur out.mp4 --max-faces 1")
    assert status == 0 and "Watch out.mp4" in said
    assert b"Zebedee" in Path("two.mov").read_bytes() and b"Zebedee" not in Path("out.mp4").read_bytes()
    assert beep_time("out.mp4") == pytest.approx(0.5, abs=0.05)
    with open_source("out.mp4") as blurred:
        assert [aomtrack.find_faces(frame.image) for frame in blurred] == [[]] * 16


@pytest.fixture
def two(run):
    """A large face and a small one, which turns into a patch of noise for the last 0.8 s."""
    large = faces(1)[0]
    small, away = (np.zeros_like(large) for _ in range(2))
    small[60:180, 80:240], away[110:130, 150:170] = cv2.resize(large, (160, 120)), NOISE[:20, :20]
    images, times = [np.hstack([large, each]) for each in [small] * 4 + [away] * 8], np.arange(12) / 10
    return write_video(Path("two.mp4"), images, times=times.tolist())


def hides_the_patch(path):
    with open_source(path) as blurred:
        return max(frame.image[110:130, 470:490, 1].std() for frame in blurred) < 15


@pytest.mark.parametrize("limit", ["--max-faces 1", "--min-face 80"])
def test_someone_past_a_limit_stays_covered_while_their_face_is_lost(run, two, limit):
    assert "in out.mp4.check.tsv" in run(f"track {two} --blur out.mp4 -o two.csv {limit}")[2]
    assert pd.read_csv("two.csv").face_id.nunique() == 1 and hides_the_patch("out.mp4")
    assert pd.read_csv("out.mp4.check.tsv", sep="\t").query("reason == @LOST").last_frame.tolist() == [12]


def test_so_does_someone_who_is_missing_from_a_results_file(two):
    aomtrack.track_video(two, max_faces=1).save("two.npz")
    job = Job(two, blur=Path("out.mp4"))
    with job.open_source() as source:
        assert Run(job, source).run(people=People(aomtrack.read_results("two.npz")))
    assert hides_the_patch("out.mp4")


def test_someone_left_clear_is_clear_when_the_video_is_tracked_again_for_others():
    cover = Cover(People(made_up([{1: 0}] * 5)), {0}, Sightings(25), 25, made_up([{3: 0, 1: 1}] * 5, shift=2))
    assert [is_covered(cover, 0, x) for x in (100, 300)] == [False, True]


def test_faces_past_the_limit_in_a_photo_are_blurred_as_without_it(run):
    cv2.imwrite("two.png", np.hstack([faces(1)[0]] * 2))
    assert run("track two.png --blur out/ --max-faces 1")[0] == 0
    assert pd.read_csv("out/blurred.tsv", sep="\t").values.tolist() == [["two.png", 2, 0, 0]]


def test_photos_are_blurred_without_their_tags_and_are_never_replaced(run):
    Path("photos/more").mkdir(parents=True)
    exif = PIL.Image.Exif()
    exif[315] = "Zebedee"
    for name in ("a.jpg", "more/a.webp"):
        PIL.Image.fromarray(faces(1)[0][..., ::-1]).save(f"photos/{name}", exif=exif)
    assert (
        run("track photos --blur out/ --crops crops")[0] == run("track photos/a.jpg --blur one.png")[0] == 0
    )
    for name in ("out/a.jpg", "out/more/a.webp.png", "one.png"):
        assert aomtrack.find_faces(name) == [] and b"Zebedee" not in Path(name).read_bytes()
    assert len(list(Path("crops").glob("*.png"))) == 2
    before = Path("photos/a.jpg").read_bytes()
    assert "choose another folder" in run("track photos --blur photos/ --force")[2]
    assert not list(Path("photos").glob("*.tsv"))
    assert "among the inputs" in run("track out/more --blur out/ --force")[2]
    assert "into a folder" in run("track photos --blur out.mp4")[2]
    assert Path("photos/a.jpg").read_bytes() == before and Path("out/a.jpg").exists()


def test_crops_replace_only_their_own_earlier_pictures(run):
    assert run("track clip.mp4 --crops faces")[0] == 0
    listed = pd.read_csv("faces/crops.tsv", sep="\t")
    assert listed.picture.tolist() == [f"face_0/{frame:06}.png" for frame in range(1, 9)]
    assert "--force" in run("track clip.mp4 --crops faces")[2]
    Path("faces/face_0/mine.png").touch()
    write_video(Path("short.mp4"), faces(3))
    assert run("track short.mp4 --crops faces --force")[0] == 0
    assert sorted(path.stem for path in Path("faces/face_0").iterdir()) == [
        "000001",
        "000002",
        "000003",
        "mine",
    ]


def test_a_batch_blurs_and_crops_each_input_once(run):
    Path("in").mkdir()
    shutil.copy("clip.mp4", "in")
    assert "1 done" in run("track in --blur in/blurred --crops in/faces")[2]
    assert len(list(Path("in/faces/clip/face_0").iterdir())) == 8
    assert json.loads(Path("in/blurred/clip.blurred.mp4.aomtrack.json").read_text())["corrections"] == []
    assert "0 done, 1 finished before" in run("track in --blur in/blurred --crops in/faces")[2]


def test_a_batch_passes_over_our_pictures_and_not_the_photos_beside_them(run):
    Path("in/day").mkdir(parents=True)
    cv2.imwrite("in/day/a.png", faces(1)[0])
    assert run("track in/day --crops in/day")[0] == 0
    assert [item.files for item in gather([Path("in")], each_image=True).items] == [(Path("in/day/a.png"),)]


def test_a_damaged_video_leaves_no_blurred_file(run):
    data = write_video(Path("cut.mp4"), faces(8) * 2).read_bytes()
    Path("cut.mp4").write_bytes(data[:-500])
    status, _, said = run("track cut.mp4 --blur out.mp4")
    assert status == 1 and "cut short" in said and not list(Path().glob("*out*"))


def test_a_tiny_face_that_is_seldom_seen_is_covered_throughout(shared_data, run):
    shutil.copy(shared_data / "hard" / "classroom.mp4", "room.mp4")
    assert run("track room.mp4 --blur out.mp4")[0] == 0
    with open_source("room.mp4") as before, open_source("out.mp4") as after:
        for frames in zip(before, after, strict=True):
            clear, covered = (np.diff(each.image[143:175, 305:330].astype(float), axis=1) for each in frames)
            assert abs(covered).mean() < 0.3 * abs(clear).mean()
