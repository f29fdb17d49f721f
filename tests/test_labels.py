from xml.sax.saxutils import quoteattr

import numpy as np
import PIL.Image
import pytest

from aomtrack.errors import AomtrackError
from aomtrack.training.labels import read_faces
from drawn_head import view

POINTS = view().round(2)
PTS = "version: 1\nn_points: 68\n{\n" + "".join(f"{x + 1:.2f} {y + 1:.2f}\n" for x, y in POINTS) + "}\n"
PARTS = [f"<part name='{index:02}' x='{x}' y='{y}'/>" for index, (x, y) in enumerate(POINTS)]
BOX = "<box top='1' left='1' width='9' height='9'>\n" + "\n".join(PARTS) + "\n</box>"
XML = (
    f"<?xml version='1.0'?>\n<dataset><images>\n<image file='a.jpg'>\n{BOX}\n</image>\n</images></dataset>\n"
)

AS_SAVED = {
    "clean": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "tabs": lambda text: text.replace(" ", "\t").rstrip(),
}


def photo(path, size=(640, 480), **options):
    PIL.Image.new("L", size).save(path, "JPEG", **options)


def labelled(folder, name, text):
    """Write the labels beside an image, and give what `read_faces` takes."""
    photo(folder / "a.jpg")
    (folder / name).write_bytes(text.encode())
    return folder / name if name.lower().endswith("xml") else folder


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
@pytest.mark.parametrize(("name", "text"), [("a.pts", PTS), ("a.XML", XML)], ids=["pts", "xml"])
def test_files_as_people_save_them_give_points_from_zero(tmp_path, name, text, saved):
    [face] = read_faces(labelled(tmp_path, name, saved(text)))
    assert face.image == tmp_path / "a.jpg"
    assert face.points == pytest.approx(POINTS)


def test_folders_are_searched_deeply_in_order_whatever_the_case(tmp_path):
    for name in ("z.png", "z.pts", "z_2.pts", "ü 5%/b.v2.JPG", "ü 5%/b.v2.PTS", "._z.pts", "unlabelled.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        if name.lower().endswith("pts"):
            (tmp_path / name).write_text(PTS)
        else:
            photo(tmp_path / name)
    assert [face.image.name for face in read_faces(tmp_path)] == ["z.png", "z.png", "b.v2.JPG"]


def test_xml_parts_come_in_any_order_and_ignored_boxes_are_left_out(tmp_path):
    boxes = f"{BOX}<box ignore='1'/><box>{''.join(reversed(PARTS))}</box>"
    faces = read_faces(labelled(tmp_path, "a.xml", XML.replace(BOX, boxes)))
    assert np.array([face.points for face in faces]) == pytest.approx(np.array([POINTS, POINTS]))


def with_line(text, number, line):
    lines = text.splitlines()
    lines[number - 1] = line
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pts", with_line(PTS, 6, "12,5 40,5"), r"a\.pts:6: expected two numbers"),
        ("a.pts", with_line(PTS, 7, "1 2 3"), r"a\.pts:7: expected two numbers"),
        ("a.pts", with_line(PTS, 8, "nan 2"), r"a\.pts:8: .* not a position"),
        ("a.pts", with_line(PTS, 8, ""), r"a\.pts:72: expected 68 points, found 67"),
        ("a.pts", "", r"a\.pts:1: expected 68 points, found 0"),
        ("a.pts", "0 0\n" * 68, "eye corners"),
        ("a.pts", " " * 2_000_000, "larger than the limit"),
        ("b.pts", PTS, r"b\.pts: no image"),
        ("a.txt", PTS, "no labelled faces"),
        ("a.xml", with_line(XML, 6, "<part name='01' x='' y='2'/>"), r"a\.xml:6: expected two numbers"),
        ("a.xml", with_line(XML, 6, "<part name='nose' x='1' y='2'/>"), r"a\.xml:6: the part 'nose'"),
        ("a.xml", with_line(XML, 6, PARTS[0]), r"a\.xml:6: .* twice"),
        ("a.xml", with_line(XML, 6, ""), r"a\.xml:4: expected 68 points, found 67"),
        ("a.xml", "\n\n" + with_line(XML, 6, ""), r"a\.xml:6: expected 68 points, found 67"),
        ("a.xml", with_line(XML, 9, "<part <"), r"a\.xml:9: not well-formed"),
        ("a.xml", XML.replace("a.jpg", "gone.jpg"), r"a\.xml:3: the image 'gone.jpg' does not exist"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_labels_are_reported_by_file_and_line(tmp_path, name, text, message):
    with pytest.raises(AomtrackError, match=message):
        read_faces(labelled(tmp_path, name, text))


def test_two_images_of_one_name_are_ambiguous(tmp_path):
    photo(tmp_path / "a.png")
    with pytest.raises(AomtrackError, match=r"either a\.jpg or a\.png"):
        read_faces(labelled(tmp_path, "a.pts", PTS))


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(AomtrackError, match="gone: no such file"):
        read_faces(tmp_path / "gone")


def test_a_label_may_carry_its_images_whole_name(tmp_path):
    for name in ("a.jpg", "a.png", "b.png", "scan"):
        photo(tmp_path / name)
    for name in ("a.jpg.pts", "a.jpg_2.pts", "a.pts", "b.png.pts", "scan.pts", "scan.txt"):
        (tmp_path / name).write_text(PTS)
    assert [face.image.name for face in read_faces(tmp_path)] == ["a.jpg", "a.jpg", "a.png", "b.png", "scan"]


@pytest.mark.parametrize(
    "name", ["Tom & Ann.jpg", "José.jpg", "O'Neil.jpg", "a&amp;b.jpg", "写真 & 'x' .jpg"]
)
@pytest.mark.parametrize("writer", ["dlib", "XML in UTF-8", "XML in Latin-1", "XML in UTF-16"])
def test_any_name_is_read_as_its_writer_meant_it(tmp_path, name, writer):
    photo(tmp_path / name)
    encoding = "ISO-8859-1" if writer in ("dlib", "XML in Latin-1") else writer.removeprefix("XML in ")
    text = XML.replace("?>", f" encoding='{encoding}'?>")
    if writer == "dlib":
        text = text.replace("<images>", "<comment>R&D <3</comment><images>")
        data = text.replace("a.jpg", name).replace("</box>", "<label>Tom & Ann</label></box>").encode()
    else:
        data = text.replace("'a.jpg'", quoteattr(name)).encode(encoding, "xmlcharrefreplace")
    (tmp_path / "faces.xml").write_bytes(data)
    assert [face.image for face in read_faces(tmp_path / "faces.xml")] == [tmp_path / name]


@pytest.mark.parametrize(
    ("name", "text", "place"), [("a.pts", PTS, "a.pts"), ("a.xml", XML, "a.xml:4")], ids=["pts", "xml"]
)
def test_labels_off_their_image_are_refused_but_a_face_may_be_cut_by_the_edge(tmp_path, name, text, place):
    data = labelled(tmp_path, name, text)
    photo(tmp_path / "a.jpg", (640, int(POINTS[57, 1])))
    assert len(read_faces(data)) == 1
    photo(tmp_path / "a.jpg", (320, 240))
    with pytest.raises(
        AomtrackError, match=rf"{place}: \d\d of the 68 points lie outside a\.jpg, .* 320×240"
    ):
        read_faces(data)


def test_labels_are_checked_against_the_upright_image(tmp_path):
    data, exif = labelled(tmp_path, "a.pts", PTS), PIL.Image.Exif()
    exif[0x0112] = 6
    photo(tmp_path / "a.jpg", (290, 640), exif=exif)
    assert len(read_faces(data)) == 1
