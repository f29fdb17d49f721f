"""A recording's events as an ELAN file, with a tier for each person and kind of event."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from pympi.Elan import Eaf

from aomtrack.findings.study import Recording
from aomtrack.sources.folders import relative_if_possible

_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def write_elan(recording: Recording, path: Path) -> None:
    eaf = Eaf(author="aomtrack")
    eaf.remove_tier("default")
    if video := recording.video and recording.video.absolute():
        relative = relative_if_possible(video, path.absolute().parent)
        url = None if relative.is_absolute() else f"./{quote(os.fsencode(relative.as_posix()))}"
        eaf.add_linked_file(video.as_uri(), url, "video/mp4" if video.suffix.lower() == ".mp4" else "video/*")
    for person in recording.people:
        label = _NOT_IN_XML.sub(" ", person.label)
        for kind, reading in person.readings.items():
            tier = f"{label} ({person.id}) {kind}" if person.name else f"{label} {kind}"  # Names can repeat.
            eaf.add_tier(tier, part=label, ann="aomtrack")
            for start, end in reading.spans:
                first, last = (max(round(1000 * float(each)), 0) for each in (start, end))
                eaf.add_annotation(tier, first, max(last, first + 1), kind.value)
    path.unlink(missing_ok=True)  # The library would keep the empty file as a backup.
    eaf.to_file(str(path))
