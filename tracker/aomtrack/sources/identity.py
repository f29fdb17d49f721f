"""What a camera or a recording is known by from run to run, so that what belongs to it can be found."""

import hashlib
import os

from aomtrack.sources.base import Source


def identity_of(source: Source) -> str:
    """32 hex digits: of a video's pictures, of where photos are, or of a camera's name or address.

    The first call for a video reads some of its file.
    """
    if fingerprint := getattr(source, "fingerprint", None):
        return fingerprint
    name = os.path.realpath(source.name) if source.paths else source.name
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
