"""Damage that FFmpeg passes over without an error.

Demuxers skip what they cannot parse, and take a cut for the end, with at most a line in a log that the whole
process shares. So the containers that people record in are followed here, from one chunk to the next.
"""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

CUT_SHORT = "is cut short"
DAMAGED = "is damaged"

_EBML_SEGMENT, _EBML_CLUSTER = bytes.fromhex("18538067"), bytes.fromhex("1f43b675")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_ASF_INDEXES = bytes.fromhex("90080033"), bytes.fromhex("d329e2d6")
_TRANSPORT_PACKET_SIZES = (188, 192, 204)


class Damage(NamedTuple):
    kind: str
    position: int
    """The byte offset of the first chunk that is not whole."""


class _Reader:
    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self.size = file, size

    def read(self, position: int, count: int) -> bytes:
        self._file.seek(position)
        return self._file.read(count)

    def follow(self, position: int, end: int, length_at: Callable[[int], int | None]) -> Damage | None:
        """`length_at` gives the distance to the next header, None for a bad header, or 0 to stop there."""
        while position < min(end, self.size):
            length = length_at(position)
            if length is None:
                return Damage(DAMAGED, position)
            if length == 0:
                return None
            if position + length > self.size:
                break
            position += length
        return Damage(CUT_SHORT, position) if position < end else None


def find_damage(path: Path, format_name: str) -> Damage | None:
    """The first break in a file's structure."""
    if format_name not in _CHECKS:
        return None
    with path.open("rb") as file:
        return _CHECKS[format_name](_Reader(file, path.stat().st_size))


def _matroska(file: _Reader) -> Damage | None:
    def element(position: int) -> tuple[bytes, int, int | None]:
        """Its ID, the length of its header, and that of its contents, which a streamed file leaves open."""
        head = file.read(position, 12).ljust(12, b"\x80")
        id_length = 9 - head[0].bit_length()
        size_length = 9 - head[id_length].bit_length()
        if id_length > 4 or size_length > 8:
            return b"", 0, None
        unknown = (1 << 7 * size_length) - 1
        size = int.from_bytes(head[id_length : id_length + size_length]) & unknown
        return head[:id_length], id_length + size_length, None if size == unknown else size

    def length_at(position: int) -> int | None:
        name, header, size = element(position)
        if name in (_EBML_SEGMENT, _EBML_CLUSTER):
            return header
        return None if size is None else header + size

    start = length_at(0) or 0
    name, header, size = element(start)
    if name != _EBML_SEGMENT:
        return None
    return file.follow(start, start + header + size if size else file.size, length_at)


def _asf(file: _Reader) -> Damage | None:
    header_length = int.from_bytes(file.read(16, 8), "little")
    properties = file.read(0, min(header_length, 1 << 24)).partition(_ASF_FILE_PROPERTIES)[2]
    count = int.from_bytes(properties[40:48], "little")
    packet_size = int.from_bytes(properties[76:80], "little")
    start = min(header_length + 50, file.size)
    if not packet_size or file.read(start, 1) != b"\x82":  # The error correction flags that start a packet.
        return None

    def length_at(position: int) -> int | None:
        head = file.read(position, 4)
        return packet_size if head[0] == 0x82 else 0 if head in _ASF_INDEXES else None

    broadcast = properties[72] & 1  # Then the count means nothing.
    return file.follow(start, file.size if broadcast else start + count * packet_size, length_at)


def _avi(file: _Reader) -> Damage | None:
    """Writers are lax, and players go by the index, so only a blank header counts as a bad one."""

    def length_at(position: int) -> int | None:
        head = file.read(position, 12)
        if head.startswith(b"RIFF") or (head.startswith(b"LIST") and head[8:] in (b"movi", b"rec ")):
            return 12
        if head == bytes(12):
            return None if position < stated_end else 0
        length = 8 + int.from_bytes(head[4:8], "little")
        padding = length % 2 if position + length < file.size else 0
        return length + padding if head[:4].isalnum() and position < stated_end else 0

    stated_end = int.from_bytes(file.read(4, 4), "little")
    if file.read(stated_end + 8, 4) == b"RIFF":  # A file of over a gigabyte goes on in further parts.
        stated_end = file.size
    return file.follow(0, file.size, length_at)


def _mp4(file: _Reader) -> Damage | None:
    """Phones append data of their own, so a bad header counts only between fragments."""
    in_fragments = False

    def length_at(position: int) -> int | None:
        nonlocal in_fragments
        head = file.read(position, 16)
        name, length = head[4:8], int.from_bytes(head[:4])
        if length == 1:
            length = int.from_bytes(head[8:])
        if not name.isalnum():
            return None if in_fragments else 0
        in_fragments = name == b"moof" or (in_fragments and name not in (b"mfra", b"moov"))
        return length if name in (b"mdat", b"moof") or position + length <= file.size else 0

    return file.follow(0, file.size, length_at)


def _transport_stream(file: _Reader) -> Damage | None:
    """Each packet starts with a "G". A recording may begin in the middle of one."""
    head = file.read(0, 8 * max(_TRANSPORT_PACKET_SIZES))
    layouts = ((start, size) for size in _TRANSPORT_PACKET_SIZES for start in range(size))
    start, size = next(((at, size) for at, size in layouts if set(head[at::size]) == set(b"G")), (0, 0))
    if not size:
        return None
    for position in range(start, file.size, size << 13):
        marks = file.read(position, size << 13)[::size]
        if rest := marks.lstrip(b"G"):
            return Damage(DAMAGED, position + size * (len(marks) - len(rest)))
    over = (file.size - start + 4 * (size == 192)) % size  # Blu-ray's have four bytes before the mark.
    return Damage(CUT_SHORT, file.size - over) if over else None


_CHECKS: dict[str, Callable[[_Reader], Damage | None]] = {
    "asf": _asf,
    "avi": _avi,
    "matroska,webm": _matroska,
    "mov,mp4,m4a,3gp,3g2,mj2": _mp4,
    "mpegts": _transport_stream,
}
