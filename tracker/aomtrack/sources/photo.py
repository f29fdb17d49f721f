"""Photo files, through Pillow: upright, and as 8-bit BGR."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image
import pillow_heif
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import TiffImageFile

from aomtrack.limits import MAX_FRAME_PIXELS, MAX_PAGES
from aomtrack.sources.base import Image, SourceError, check_file, check_frame_size
from aomtrack.sources.blanks import BLANK_RUN, jpeg_has_blank_run
from aomtrack.sources.hdr import HDR_TRANSFERS, tone_map
from aomtrack.sources.orientation import Orientation

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
PIL.Image.init()

_NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF"}
"""Pillow recognises these, but cannot decode them itself."""
_NO_SIGNATURE = {"GBR", "IM", "IMT", "IPTC", "SPIDER"}
"""Other files can be mistaken for these."""
_FORMATS = sorted(set(PIL.Image.ID) - _NOT_DECODED - _NO_SIGNATURE, key=lambda name: (name == "TGA", name))
"""TGA has no signature either, so it is tried last."""
_ANIMATED_FORMATS = ("AVIF", "FLI", "GIF", "PNG", "WEBP")
_PAGED_FORMATS = ("DCX", "HEIF", "TIFF")
"""The further images in other formats are layers, previews or gain maps."""
_SUBFILE_TYPE_TAG = 254
_THUMBNAIL_OR_MASK = 0b101


def read_image(path: Path) -> Image:
    """Any photo as 8-bit BGR, turned upright. Of several pages or frames, the first or primary one."""
    with open_photo(path) as photo:
        return to_bgr(path, photo)


def image_size(path: Path) -> tuple[int, int]:
    """The width and height of what `read_image` gives, from the header where it says."""
    with open_photo(path) as photo:
        on_its_side = _orientation(photo).transpose and photo.format != "TIFF"  # Its size is upright.
        return (photo.height, photo.width) if on_its_side else photo.size


@contextmanager
def open_photo(path: Path) -> Iterator[ImageFile]:
    """The file with only its header read. A fault in decoding it within the block becomes a SourceError."""
    check_file(path)
    with reporting_damage(path), path.open("rb") as file, open_header(path, file) as photo:
        yield photo


def open_header(path: Path, file: io.BufferedReader) -> ImageFile:
    try:
        return PIL.Image.open(file, formats=_FORMATS)
    except PIL.UnidentifiedImageError as error:
        raise SourceError(f"{path} is not an image, or is damaged") from error


@contextmanager
def reporting_damage(path: Path, place: str = "") -> Iterator[None]:
    try:
        yield
    except SourceError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise SourceError(f"{path} is over the limit of {MAX_FRAME_PIXELS // 10**6} megapixels") from error
    except Exception as error:  # Pillow's plug-ins raise nearly every built-in type on bad data.
        raise SourceError(f"{path} is damaged, or cut short{place}") from error


def is_animated(photo: ImageFile) -> bool:
    return photo.format in _ANIMATED_FORMATS and getattr(photo, "is_animated", False)


def page_numbers(path: Path, photo: ImageFile) -> Iterator[int]:
    """Those of a file's images that are photos in their own right, as `photo.seek` counts them."""
    if photo.format not in _PAGED_FORMATS:
        yield 0
        return
    for page in range(MAX_PAGES + 1):
        try:
            photo.seek(page)
        except EOFError:
            return
        subfile_type = photo.tag_v2.get(_SUBFILE_TYPE_TAG, 0) if isinstance(photo, TiffImageFile) else 0
        if not subfile_type & _THUMBNAIL_OR_MASK:
            yield page
    raise SourceError(f"{path} is over the limit of {MAX_PAGES:,} pages")


def to_bgr(path: Path, photo: PIL.Image.Image) -> Image:
    """Decode the present page or frame. Transparency is ignored."""
    check_frame_size(str(path), *photo.size)
    if _has_blank_run(path, photo.format):
        raise SourceError(f"{path} is damaged")
    image = _decode(photo)
    return _orientation(photo).apply(image)


def from_pillow(photo: PIL.Image.Image) -> Image:
    """A caller's image as 8-bit BGR, whatever its EXIF orientation says."""
    name = "the PIL image"
    check_frame_size(name, *photo.size)
    try:
        return _decode(photo)
    except Exception as error:  # As in `reporting_damage`; and its file may have been closed.
        raise SourceError(f"{name} is empty, closed or damaged") from error


def _decode(photo: PIL.Image.Image) -> Image:
    photo.load()  # This turns a TIFF or a HEIF upright, and clears its tag.
    if photo.mode.startswith(("I", "F")):
        image = cv2.cvtColor(_to_eight_bits(np.asarray(photo)), cv2.COLOR_GRAY2BGR)
    else:
        rgb = photo if photo.mode == "RGB" else photo.convert("RGB")
        image = cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)
    colours = photo.info.get("nclx_profile") or {}  # A HEIF's.
    if (transfer := colours.get("transfer_characteristics", 0)) in HDR_TRANSFERS:
        image = tone_map(cast(Image, image), transfer, colours["color_primaries"])
    return cast(Image, image)


def _has_blank_run(path: Path, format_name: str | None) -> bool:
    """Metadata may hold zeros, so only the pictures count."""
    if format_name in ("JPEG", "MPO"):
        return jpeg_has_blank_run(path.read_bytes())
    if format_name != "HEIF" or BLANK_RUN not in path.read_bytes():
        return False
    from aomtrack.sources.container import hevc_packets  # It imports PyAV.

    return any(BLANK_RUN in packet or not any(packet) for packet in hevc_packets(path))


def _orientation(photo: PIL.Image.Image) -> Orientation:
    """Pillow reports AVIF's rotation and mirror boxes as an EXIF tag too."""
    try:
        return Orientation.from_exif(photo.getexif().get(PIL.ExifTags.Base.Orientation))
    except (SyntaxError, ValueError, struct.error):  # Viewers show a photo whose EXIF block is malformed.
        return Orientation()


def _to_eight_bits(grey: np.ndarray) -> Image:
    """Pillow's own conversion clips at 255. Floats and 32-bit integers state no white, so it is inferred."""
    values = np.nan_to_num(grey.astype(np.float32), posinf=0).clip(0)
    peak = values.max()
    white = 65535 if grey.itemsize == 2 else next((each for each in (1, 255, 65535) if peak <= each), peak)
    return np.rint(values * (255 / white)).astype(np.uint8)
