"""What a camera or a recording is known by from run to run, so that what belongs to it can be found."""

import hashlib
import os
from pathlib import Path

from aomtrack.sources.base import Source, SourceError

_SAMPLES, _SAMPLE_BYTES = 8, 2**15


def identity_of(source: Source) -> str:
    """32 hex digits: of a file's pictures, of where a folder is, or of a camera's name or address.

    The first call for a video reads some of its file.
    """
    if fingerprint := getattr(source, "fingerprint", None):
        return fingerprint
    if source.paths == (Path(source.name),):
        return sampled_digest(source.paths[0])
    name = os.path.realpath(source.name) if source.paths else source.name
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


def sampled_digest(path: Path) -> str:
    """Of a file's size and some of its bytes. 0.2.0 kept corrections under it, so it must not change."""
    try:
        size = path.stat().st_size
        digest = hashlib.sha256(str(size).encode())
        with path.open("rb") as file:
            for sample in range(_SAMPLES + 1):
                file.seek(max(size - _SAMPLE_BYTES, 0) * sample // _SAMPLES)
                digest.update(file.read(_SAMPLE_BYTES))
    except OSError as error:
        raise SourceError(f"cannot read {path}: {error.strerror}") from error
    return digest.hexdigest()[:32]
