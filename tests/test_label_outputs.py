import os
from dataclasses import replace
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest

from aomtrack.files import PendingFile
from aomtrack.outputs.base import OutputError
from aomtrack.outputs.labels import ImglabOutput, PtsOutput
from aomtrack.sources import Frame
from aomtrack.training.labels import read_faces
from drawn_head import view

FRAME = Frame(np.zeros((480, 640, 3), np.uint8), 0, 0.0)
not_on_windows = pytest.mark.skipif(os.name == "nt", reason="Windows forbids these names")


def write(target, photo, kind=ImglabOutput, page=None):
    PIL.Image.fromarray(FRAME.pixels).save(photo)
    output = kind(PendingFile(target))
    try:
        output.write(
            SimpleNamespace(
                frame=replace(FRAME, path=photo, page=page), faces=[SimpleNamespace(points=view())]
            )
        )
    finally:
        output.close()
    return target


@pytest.mark.parametrize("name", ["Tom & Ann.jpg", "José.jpg", "O'Neil.jpg", "a&amp;b.jpg"])
def test_names_are_written_literally_as_dlib_reads_them(tmp_path, name):
    labels = write(tmp_path / "faces.xml", tmp_path / name)
    assert f'<image file="{name}">'.encode() in labels.read_bytes()
    assert [face.image for face in read_faces(labels)] == [tmp_path / name]


@not_on_windows
@pytest.mark.parametrize("name", ["a<b.jpg", "6'2\".jpg"])
def test_a_name_that_dlib_cannot_read_is_written_as_standard_xml(tmp_path, name):
    labels = write(tmp_path / "faces.xml", tmp_path / name)
    assert (
        ElementTree.parse(labels).find("images/image").get("file") == read_faces(labels)[0].image.name == name
    )


@not_on_windows
def test_a_name_that_xml_cannot_hold_is_refused(tmp_path):
    with pytest.raises(OutputError, match="rename the file"):
        write(tmp_path / "faces.xml", tmp_path / "a\nb.jpg")


def test_a_photo_on_another_drive_gets_its_whole_path(tmp_path, monkeypatch):
    def on_another_drive(path, start):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    monkeypatch.setattr(os.path, "relpath", on_another_drive)
    labels = write(tmp_path / "faces.xml", tmp_path / "a.jpg")
    assert (tmp_path / "a.jpg").resolve().as_posix() in labels.read_text()
    assert read_faces(labels)[0].image.samefile(tmp_path / "a.jpg")


@pytest.mark.parametrize(("name", "kind"), [("a.xml", ImglabOutput), ("a.pts", PtsOutput)])
def test_one_page_of_several_cannot_be_labelled(tmp_path, name, kind):
    with pytest.raises(OutputError, match="which page"):
        write(tmp_path / name, tmp_path / "a.tif", kind, page=1)
