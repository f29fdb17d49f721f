import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pympi.Elan import Eaf

from acted import acted, bump, clock, during, wave
from aomtrack.analysis.events.people import Kind
from test_command import aomtrack, clip  # noqa: F401 - fixtures

NAME = '=Zoë </script><img src=x> & "co"'
T = clock(6)


@pytest.fixture(scope="module")
def results():
    acts = {"lids": bump(T, 1, 0.3), "lips": 5 * abs(wave(T, 2, 3, 2)), "pitch": 5 * wave(T, 2, 2, 2)}
    described = {"input": {"name": "clip.mp4"}}
    return replace(acted(T, absent=during(T, 4.5, 5), **acts), names={0: NAME}, describe=lambda: described)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_a_report_has_the_tables_a_page_and_an_elan_file(aomtrack, results):  # noqa: F811
    results.save("study/a.csv")
    status, _, said = aomtrack("report study -o study")
    assert status == 0 and "1 person in 1 recording" in said
    for name, table in (("events", results.events()), ("people", results.people())):
        expected = pd.DataFrame(table).assign(name=f"'{NAME}")
        pd.testing.assert_frame_equal(pd.read_csv(f"study/{name}.csv"), expected, check_dtype=False)
    assert results.events()["event"].tolist() == ["blink", "nod", "talking", "hidden"]

    page = Page("study/report.html")
    assert page.texts.count(NAME) == 2
    assert [tag for tag, given in page.tags if "src" in given or given.get("href", "#")[0] != "#"] == []

    eaf = Eaf("study/a.eaf")
    assert list(eaf.get_tier_names()) == [f"{NAME} (0) {kind}" for kind in Kind]
    assert eaf.get_annotation_data_for_tier(f"{NAME} (0) hidden") == [(4500, 5000, "hidden")]
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./../clip.mp4"

    Path("study/a.eaf").write_text("an afternoon's work")
    assert "--force" in aomtrack("report study -o study")[2]
    assert Path("study/a.eaf").read_text() == "an afternoon's work"
    assert aomtrack("report study -o study --force")[0] == 0 and not list(Path("study").glob("*.bak"))


def test_each_format_and_a_spreadsheets_copy_give_the_same_report(aomtrack, results):  # noqa: F811
    for suffix in ("csv", "npz", "jsonl"):
        results.save(f"in/a.{suffix}")
    table = pd.read_csv("in/a.csv").sample(frac=1, random_state=0)
    table.to_csv("in/b.csv", sep=";", decimal=",", index=False, encoding="cp1252", lineterminator="\r\n")
    assert aomtrack("report in -o out")[0] == 0
    for name in ("events", "people"):
        tables = [
            each.iloc[:, 1:].to_csv(index=False)
            for _, each in pd.read_csv(f"out/{name}.csv").groupby("input")
        ]
        assert len(tables) == 4 and len(set(tables)) == 1
    assert sorted(path.stem for path in Path("out").glob("*.eaf")) == ["a", "a-2", "a-3", "b"]


def test_a_bad_file_is_named_and_the_rest_are_reported(aomtrack, results):  # noqa: F811
    results.save("in/good.csv")
    acted(T, absent=True).save("in/nobody.csv")
    Path("in/cut.csv").write_bytes(Path("in/good.csv").read_bytes()[:-1500])
    table = pd.read_csv("in/good.csv")
    table.drop(columns="timestamp").to_csv("in/timeless.csv")
    table.copy().assign(file="a.jpg", timestamp=table.frame - 1).to_csv("in/photos.csv")
    table.round({"timestamp": 1}).to_csv("in/rounded.csv")
    table.loc[:, :"y_67"].to_csv("in/older.csv")
    status, _, said = aomtrack("report in -o out")
    assert status == 1 and all(
        each in said for each in ("line 181", "timestamp", "decimals", "separate photos")
    )
    people = pd.read_csv("out/people.csv")
    assert people.nods.tolist() == [1, 1] and np.isnan(people.blinks[1])
    texts = Page("out/report.html").texts
    assert "No face was found" in texts and sum(text.startswith("Left out") for text in texts) == 4
    assert aomtrack("report in/cut.csv -o none")[0] == 1 and not Path("none").exists()


def test_a_recording_that_was_not_tracked_to_its_end_is_named(aomtrack, results):  # noqa: F811
    results.save("in/done.csv")
    for name in ("done", "damaged"):
        shutil.copy("in/done.csv", f"in/{name}.partial.csv")
    status, _, said = aomtrack("report in -o out")
    assert status == 1 and "damaged.partial.csv is unfinished" in said and "done.partial" not in said
    assert len(pd.read_csv("out/people.csv")) == 1


def test_a_face_is_shown_only_if_asked_for(aomtrack):  # noqa: F811
    aomtrack("track clip.mp4 -o a.npz")
    assert aomtrack("report a.npz -o out --faces")[0] == 0
    (source,) = [given["src"] for tag, given in Page("out/report.html").tags if tag == "img"]
    assert source.startswith("data:image/jpeg")
    shutil.move("clip.mp4", "elsewhere.mov")
    assert "was not found" in aomtrack("report a.npz -o again --faces")[2]
