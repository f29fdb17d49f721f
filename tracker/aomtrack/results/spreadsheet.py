"""A CSV's cells, however a spreadsheet has saved them."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from aomtrack.results.cells import READ_AS_EMPTY

MAX_LINES_ABOVE = 20
"""Of titles and notes above the header."""
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES, _NOT_ASCII = 1 << 22, bytes(range(128, 256))
_WORDS = {word.lower(): math.nan for word in ("", *READ_AS_EMPTY)} | {"true": 1.0, "false": 0.0}
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


class Line(NamedTuple):
    number: int
    cells: list[str]


class Sheet(NamedTuple):
    headers: list[str]
    lines: Iterator[Line]
    """Those that are not empty."""
    delimiter: str

    def as_text(self, cell: str) -> str:
        """As it should be written between commas."""
        return cell.replace(",", ".") if self.delimiter != "," and _DECIMAL_COMMA.fullmatch(cell) else cell


@contextmanager
def open_sheet(path: Path, needed: str) -> Iterator[Sheet]:
    """The header is the first line that has the word `needed`. Raises ValueError or csv.Error."""
    with path.open("rb") as raw:
        sample = raw.read(_SAMPLE_BYTES).rstrip(_NOT_ASCII)  # It must not end inside a character.
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
    encoding = match.encoding if match and match.encoding != "utf_8" else "utf-8-sig"
    with path.open(encoding=encoding, newline="") as file:
        above = enumerate(islice(file, MAX_LINES_ABOVE + 1), 1)
        start, header = next((each for each in above if re.search(rf"\b{needed}\b", each[1])), (0, ""))
        if not header:
            raise ValueError(f"it has no column {needed!r}")
        delimiter = csv.Sniffer().sniff(header, ",;\t|").delimiter
        headers = [
            cell.strip() for cell in next(csv.reader([header], delimiter=delimiter, skipinitialspace=True))
        ]
        reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
        lines = (Line(start + reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
        yield Sheet(headers, lines, delimiter)


def numbers_in(line: Line, places: Sequence[int], headers: Sequence[str]) -> NDArray[np.float64]:
    """The numbers in these of the line's cells, with NaN for an empty one."""
    try:
        return np.array([line.cells[place] or "nan" for place in places], np.float64)
    except ValueError:
        return np.array([_number(line, place, headers[place]) for place in places])


def _number(line: Line, place: int, header: str) -> float:
    text = line.cells[place].strip().lower().replace(",", ".").replace("−", "-")
    try:
        return _WORDS[text] if text in _WORDS else float(text)
    except ValueError:
        raise ValueError(
            f"line {line.number} has {line.cells[place][:30]!r} under {header}, which is not a plain number"
        ) from None
