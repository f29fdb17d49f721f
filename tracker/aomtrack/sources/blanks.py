"""Zeroed sectors inside a compressed picture, of which decoders make a wrong picture without an error."""

from collections.abc import Iterable, Iterator

BLANK_RUN = bytes(256)
_START_OF_SCAN, _END_OF_IMAGE, _HUFFMAN_TABLES, _PROGRESSIVE = (
    b"\xff\xda",
    b"\xff\xd9",
    b"\xff\xc4",
    b"\xff\xc2",
)
_STANDARD_AC_TABLE = bytes.fromhex("10 0002010303020403050504040000017d 01")
"""How the luminance table of the JPEG standard's annex K starts."""


def nal_has_blank_run(packet: bytes, length_prefixed: bool) -> bool:
    """For H.264 and HEVC, whose NAL units never hold three zeros in a row."""
    if BLANK_RUN not in packet:
        return False
    return _inside_any(_prefixed_units(packet) if length_prefixed else packet.split(b"\0\0\1"))


def jpeg_has_blank_run(data: bytes) -> bool:
    """Only with the standard tables, which cameras use. With optimised ones, zeros can be a flat area."""
    position, standard = 2, False
    while (marker := data[position : position + 2]) != _START_OF_SCAN:
        if not marker.startswith(b"\xff") or marker == _PROGRESSIVE:
            return False
        end = position + 2 + int.from_bytes(data[position + 2 : position + 4])
        standard |= marker == _HUFFMAN_TABLES and _STANDARD_AC_TABLE in data[position:end]
        position = end
    if not standard or data.find(BLANK_RUN, position) < 0:
        return False
    scan, ending, _ = data[position:].partition(_END_OF_IMAGE)
    return not ending or _inside_any(scan.split(b"\xff"))


def _inside_any(parts: Iterable[bytes]) -> bool:
    return any(BLANK_RUN in part.rstrip(b"\0") for part in parts)  # Zeros after a part are padding.


def _prefixed_units(packet: bytes) -> Iterator[bytes]:
    end = 0
    while (start := end + 4) < len(packet):
        end = start + int.from_bytes(packet[end:start])
        yield packet[start:end]
