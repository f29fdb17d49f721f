"""A CSV's cells, however a spreadsheet has saved them."""

import csv
import math
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from charset_normalizer import from_bytes
from numpy.typing import NDArray

from aomtrack.results.cells import READ_AS_EMPTY

MAX_LINES_ABOVE = 20
"""Of titles and notes above the header."""
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_BYTES = 1024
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
    with path.open(encoding=_encoding_of(path), newline="") as file:
        above = enumerate(islice(file, MAX_LINES_ABOVE + 1), 1)
        start, header = next((each for each in above if re.search(rf"\b{needed}\b", each[1])), (0, ""))
        if not header:
            raise ValueError(f"it has no column {needed!r}")
        delimiter = csv.Sniffer().sniff(header, ",;\t|").delimiter
        headers = [
            cell.strip() for cell in next(csv.reader([header], delimiter=delimiter, skipinitialspace=True))
        ]
        yield Sheet(headers, _lines(file, start, delimiter), delimiter)


def _lines(file: Iterator[str], number: int, delimiter: str) -> Iterator[Line]:
    """Splitting is twice as quick as `csv`, which is needed only from the first quote or space on."""
    for text in file:
        marks = [place for place in (text.find('"'), text.find(" ")) if place >= 0]
        if marks:
            plain = text.rfind(delimiter, 0, min(marks)) + 1
            reader = csv.reader(chain([text[plain:]], file), delimiter=delimiter, skipinitialspace=True)
            cells = text[:plain].split(delimiter)[:-1] + next(reader)
            number += reader.line_num
        else:
            cells, number = text.rstrip("\r\n").split(delimiter), number + 1
        if any(map(str.strip, cells)):
            yield Line(number, cells)


def _encoding_of(path: Path) -> str:
    """UTF-8 whenever it can be: a few names among numbers are too little text to rank the candidates by."""
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
        if not sample.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            file.seek(0)
            sample = next((line for line in file if not line.isascii()), sample)  # It may be far down.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0)
    possible = {name for match in matches for name in match.could_be_from_charset}
    encoding = next((name for name in _ENCODINGS if name in possible), "utf_8")
    return "utf_8_sig" if encoding == "utf_8" else encoding


def numbers_in(line: Line, places: Sequence[int], headers: Sequence[str]) -> NDArray[np.float64]:
    """The numbers in these of the line's cells, with NaN for an empty one."""
    try:
        return np.array([line.cells[place] or "nan" for place in places], np.float64)
    except ValueError:
        numbers = np.array([_number(line, place, headers[place]) for place in places])
    comma, point = (next((line.cells[at] for at in places if mark in line.cells[at]), "") for mark in ",.")
    if comma and point:
        raise ValueError(f"line {line.number} has both {comma} and {point}: turn off thousands separators")
    return numbers


def _number(line: Line, place: int, header: str) -> float:
    text = line.cells[place].strip().lower().replace(",", ".").replace("−", "-")
    try:
        return _WORDS[text] if text in _WORDS else float(text)
    except ValueError:
        raise ValueError(
            f"line {line.number} has {line.cells[place][:30]!r} under {header}, which is not a plain number"
        ) from None
