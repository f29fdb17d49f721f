"""Text for a table's cells. A spreadsheet would take =, +, - or @ at the start for a formula."""

import os
import re
from pathlib import Path

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_READ_AS_A_VALUE = re.compile(rf"true|false|({_MONTHS})[a-z]*[-./ ]*\d[-\d./, ]*", re.IGNORECASE)


def path_text(path: Path) -> str:
    """It still names the same file."""
    text = os.fsencode(path).decode(errors="replace")
    return text if path.is_absolute() or text[0].isalpha() else f".{os.sep}{text}"


def plain_text(text: str) -> str:
    """With an apostrophe in front if it could be taken for a formula, a number, a date or a truth value."""
    is_plain = not text or (text[0].isalpha() and not _READ_AS_A_VALUE.fullmatch(text))
    return text if is_plain else f"'{text}"


def quoted(text: str) -> bytes:
    return b'"%s"' % text.replace('"', '""').encode()
