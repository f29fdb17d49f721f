import json
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

import aomtrack
from aomtrack.errors import AomtrackError
from aomtrack.results import spool, table
from aomtrack.results.cells import plain_text
from aomtrack.results.videos import check_video, find_video
from aomtrack_cli.main import app
from media import faces, write_video

SUFFIXES = [".csv", ".npz", ".jsonl"]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    images = [cv2.hconcat([image, image[:, ::-1]]) for image in faces(5)]
    return write_video(tmp_path_factory.mktemp("results") / "two.mp4", [*images, 0 * images[0]])


@pytest.fixture(scope="module")
def results(video):
    return replace(aomtrack.track_video(video, corrections=False, fov=40), names={1: "Zoë"})


def frame_of(results):
    return pd.DataFrame(results.columns())


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_api_gives_what_the_command_writes_and_reads_it_back(
    video, results, tmp_path, suffix, monkeypatch
):
    monkeypatch.setattr(spool, "MAX_BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(table, "BLOCK_ROWS", 3)
    app(["track", str(video), "-o", str(tmp_path / f"a{suffix}"), "--fov", "40"], standalone_mode=False)
    written = aomtrack.read_results(tmp_path / f"a{suffix}")
    pd.testing.assert_frame_equal(frame_of(written), frame_of(results).drop(columns="name"), check_exact=True)
    written.save(tmp_path / f"b{suffix}")
    assert aomtrack.read_results(tmp_path / f"b{suffix}").provenance == written.provenance
    assert (
        suffix == ".npz" or (tmp_path / f"b{suffix}").read_bytes() == (tmp_path / f"a{suffix}").read_bytes()
    )


def typed_once(table):
    return table.assign(name=table.name.where(table.frame == 3))


RESAVES = {
    "semicolons and decimal commas": lambda table: table.to_csv(index=False, sep=";", decimal=",").encode(
        "cp1252"
    ),
    "tabs in UTF-16": lambda table: table.to_csv(index=False, sep="\t").encode("utf-16"),
    "a BOM": lambda table: table.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "1.0 for 1": lambda table: table.astype({"frame": float, "success": float}).to_csv(index=False).encode(),
    "R's words": lambda table: table.astype({"primary": bool}).to_csv(index=False, na_rep="NA").encode(),
    "a title and empty rows": lambda table: (
        b"Study 1\n" + table.to_csv(index=False).encode().replace(b"\n", b"\n,,\n\n")
    ),
    "another order": lambda table: table[::-1].to_csv(index=False).encode(),
    "a name typed once": lambda table: typed_once(table).to_csv(index=False).encode(),
}


@pytest.mark.parametrize("how", RESAVES)
def test_a_spreadsheets_copy_reads_like_the_clean_file(results, tmp_path, how):
    results.save(path := tmp_path / "out.csv")
    path.write_bytes(RESAVES[how](pd.read_csv(path)))
    pd.testing.assert_frame_equal(frame_of(aomtrack.read_results(path)), frame_of(results), check_exact=True)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["Bië Sînâ-Giçnôtâ", "José"])
def test_a_name_keeps_its_accents_however_far_down_it_is(results, tmp_path, name, encoding):
    header, rows = frame_of(replace(results, names={1: name})).to_csv(index=False).split("\n", 1)
    (tmp_path / "out.csv").write_text(header + ("\n" + " " * 10**5) * 50 + "\n" + rows, encoding)
    assert aomtrack.read_results(tmp_path / "out.csv").names == {1: name}


def test_a_table_with_no_rows_keeps_its_columns(results, tmp_path):
    frame_of(results).assign(rating=1)[:0].to_csv(tmp_path / "out.csv", index=False)
    assert list(aomtrack.read_results(tmp_path / "out.csv").columns()) == [*results.columns(), "rating"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table.drop(columns="y_3"), "no column 'y_3'"),
        (lambda table: table.assign(pose_Tz="1.234,5"), "line 2 has '1.234,5' under pose_Tz"),
        (lambda table: table.assign(pose_Tz="1,234"), "line 2 has both 1,234 and"),
        (lambda table: table.assign(frame=table.frame + 0.5), "whole number"),
        (lambda table: table.assign(face_id=0), "face 0 is in frame 1 twice"),
        (lambda table: table.assign(x_5=np.nan), "frame 1 has no proper points"),
        (lambda table: table.assign(name=table.frame), "named both '1' and '2'"),
    ],
    ids=range(7),
)
def test_a_table_that_is_not_clear_is_refused_with_the_cause(results, tmp_path, spoil, cause):
    spoil(frame_of(results)).to_csv(tmp_path / "out.csv", index=False)
    with pytest.raises(AomtrackError, match=cause):
        aomtrack.read_results(tmp_path / "out.csv")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_that_is_not_results_is_named(tmp_path, suffix):
    (path := tmp_path / f"notes{suffix}").write_text("a,b\n1,2\n")
    with pytest.raises(AomtrackError, match="notes"):
        aomtrack.read_results(path)


def test_a_csv_keeps_the_users_columns_order_and_digits(results, tmp_path):
    own = frame_of(results).drop(columns=["jawOpen", "gaze_angle_x", "gaze_angle_y"]).iloc[:, ::-1]
    own = own.copy().assign(pose_Tz=own.pose_Tz / 3, note='said "no", twice', code="007")
    own.to_csv(tmp_path / "own.csv", index=False)
    aomtrack.read_results(tmp_path / "own.csv").save(tmp_path / "again.csv")
    before, after = (pd.read_csv(tmp_path / name, dtype={"code": str}) for name in ("own.csv", "again.csv"))
    pd.testing.assert_frame_equal(after, before, check_exact=True)
    with pytest.raises(AomtrackError, match="was changed after"):
        results.save(tmp_path / "again.csv")


def test_the_other_formats_keep_the_users_own_values(results, tmp_path):
    results.save(archive := tmp_path / "out.npz")
    own = {"rating": np.arange(len(results)), "rate": np.array(25)}
    np.savez(archive, **np.load(archive), **own)
    aomtrack.read_results(archive).save(archive, force=True)
    assert all(np.array_equal(np.load(archive)[name], values) for name, values in own.items())
    results.save(path := tmp_path / "out.jsonl")
    lines = [json.loads(line) | {"trial": 2} for line in path.read_text("utf-8").splitlines()]
    lines = [line | {"faces": [face | {"mood": [1, "x"]} for face in line["faces"]]} for line in lines]
    path.write_text("\n".join(map(json.dumps, lines)))
    aomtrack.read_results(path).save(path, force=True)
    assert [json.loads(line) for line in path.read_text("utf-8").splitlines()] == lines


def test_results_with_no_record_open_only_on_their_own_video(video, results, tmp_path):
    frame_of(results).to_csv(path := tmp_path / "two.csv", index=False)
    bare = aomtrack.read_results(path)
    check_video(video, bare)
    larger = [cv2.resize(cv2.hconcat([image, image[:, ::-1]]), None, fx=1.25, fy=1.25) for image in faces(6)]
    for images, cause in ((larger, "do not lie on its faces"), (faces(3), "it has 3 frames")):
        with pytest.raises(AomtrackError, match=cause):
            check_video(write_video(tmp_path / "two.mp4", images), bare)
        assert find_video(path, bare) is None


def test_results_do_not_open_on_their_video_once_its_rotation_tag_has_changed(tmp_path):
    results = aomtrack.track_video(video := write_video(tmp_path / "a.mov", faces(3)), corrections=False)
    check_video(video, results)
    with pytest.raises(AomtrackError, match="do not lie on its faces"):
        check_video(write_video(tmp_path / "b.mov", faces(3), rotation=90), results)


def test_names_stay_text_in_a_spreadsheet():
    risky = ["=A1", "+1", "-2", "@x", "007", "1/2", "TRUE", "May 5", "'a", "NA", "None", "inf"]
    assert [plain_text(name) for name in risky] == [f"'{name}" for name in risky]
    assert [plain_text(name) for name in ("May", "Zoë", "P07")] == ["May", "Zoë", "P07"]
