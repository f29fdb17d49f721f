"""Text for a table's cells. A spreadsheet would take =, +, - or @ at the start for a formula."""

import os
import re
from pathlib import Path

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
READ_AS_EMPTY = frozenset(
    {"NA", "N/A", "n/a", "<NA>", "#NA", "#N/A", "#N/A N/A", "NULL", "null", "None"}
    | {sign + word for sign in ("", "-") for word in ("NaN", "nan", "1.#IND", "1.#QNAN")}
)
"""What pandas and R take for an empty cell."""
_READ_AS_A_VALUE = re.compile(rf"true|false|inf(inity)?|({_MONTHS})[a-z]*[-./ ]*\d[-\d./, ]*", re.IGNORECASE)


def path_text(path: Path) -> str:
    """It still names the same file."""
    text = os.fsencode(path).decode(errors="replace")
    return text if path.is_absolute() or text[0].isalpha() else f".{os.sep}{text}"


def plain_text(text: str) -> str:
    """With an apostrophe in front if it could be taken for a formula, a value or an empty cell."""
    is_plain = not text or (text[0].isalpha() and not _READ_AS_A_VALUE.fullmatch(text))
    return text if is_plain and text not in READ_AS_EMPTY else f"'{text}"


def as_typed(cell: str) -> str:
    """The inverse of `plain_text`."""
    return "" if cell in READ_AS_EMPTY else cell.removeprefix("'")


def quoted_if_needed(text: str) -> bytes:
    return quoted(text) if re.search('[",\r\n]', text) else text.encode()


def quoted(text: str) -> bytes:
    return b'"%s"' % text.replace('"', '""').encode()
