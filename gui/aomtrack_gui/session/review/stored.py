"""The reviewed faces of a frame, in place of those that the playing tracker has just fitted to it."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from aomtrack.config import TrackerConfig
from aomtrack.outputs.base import Result
from aomtrack.results.faces import FaceMaker
from aomtrack.results.index import middles_of, pair_up
from aomtrack.results.people import People
from aomtrack_gui.session.review.previews import Previews

_maker_for = lru_cache(maxsize=1)(FaceMaker.of)


class Stored(NamedTuple):
    people: People
    config: TrackerConfig
    """The one that they were tracked with."""
    previews: Previews
    finished: bool
    """Whether there will be no more frames. A damaged file is finished where it breaks."""

    def has(self, frame: int) -> bool:
        return self.finished or frame < self.people.results.frame_count

    def recall(self, played: Result) -> Result:
        """Each face keeps the steps of its fresh fit."""
        results = self.people.results
        entries = results.faces_in(played.frame.index)
        maker = results.maker or _maker_for(self.config, played.frame.size)
        pairs = pair_up(entries, middles_of(played.faces))
        faces, analysis = [], {}
        for number, row in enumerate(results.rows(entries)):
            fitted = played.faces[pairs[number]] if number in pairs else None
            faces.append(maker.face(row, fitted))
            if fitted:
                analysis[faces[-1].id] = played.analysis_of(fitted)
        state = "tracking" if faces else "searching" if played.state == "tracking" else played.state
        return replace(played, faces=faces, state=state, analysis=analysis)

    def rename(self, played: Result) -> Result:
        """The fresh fits themselves under their reviewed ids, without those that were deleted."""
        entries = self.people.results.faces_in(played.frame.index)
        faces, analysis = [], {}
        for number, place in sorted(pair_up(entries, middles_of(played.faces)).items()):
            face, person, primary = (
                played.faces[place],
                int(entries["id"][number]),
                bool(entries["primary"][number]),
            )
            calibration = self.config.calibration if primary else None
            faces.append(replace(face, id=person, primary=primary, calibration=calibration))
            analysis[person] = played.analysis_of(face)
        return replace(played, faces=faces, analysis=analysis)
