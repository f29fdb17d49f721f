"""Mending dlib's imglab files, which look like XML but are not.

dlib escapes nothing, so it writes `file='Tom & Ann.jpg'` and `file='O'Neil.jpg'`. It also writes a name's
bytes as they are, usually UTF-8, under a header that says Latin-1.
"""

import os
import re
from pathlib import Path
from xml.sax.saxutils import quoteattr

_IMAGE_NAME = re.compile(rb"""(<image\s+file\s*=\s*)(['"])(.*?)\2(?=\s*/?>|\s+\w+\s*=\s*['"])""")
_FREE_TEXT = re.compile(rb"<(name|comment|label)>.*?</\1>", re.DOTALL)
_NOT_XML = re.compile(rb"<|&(?!#?\w+;)")


def to_xml(content: bytes, folder: Path) -> bytes:
    """Well-formed XML with the same line numbers. A name that other programs escaped properly is kept."""

    def escape(match: re.Match[bytes]) -> bytes:
        start, quote, raw = match.groups()
        name = raw.decode("utf-8", "replace")
        if quote in raw or _NOT_XML.search(raw) or os.path.isfile(image_path(folder, name)):  # noqa: PTH113
            return start + quoteattr(name).encode("ascii", "xmlcharrefreplace")
        return match[0]

    content = _FREE_TEXT.sub(lambda match: re.sub(rb"[^\r\n]", b"", match[0]), content)
    return _IMAGE_NAME.sub(escape, content)


def image_path(folder: Path, name: str) -> Path:
    """A file made on Windows has backslashes between folders."""
    literal = folder / name
    return literal if os.path.isfile(literal) else folder / name.replace("\\", "/")  # noqa: PTH113
