"""Corrections, and who each tracked face is once they are made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.outputs.base import Output, Result
from aomtrack_gui.session.review.tracks import Tracks, middles_of, pair_up

MAX_NAME_LENGTH = 100
DELETED = -1


class Kind(StrEnum):
    NAME = "name"
    MERGE = "merge"
    SPLIT = "split"
    DELETE = "delete"
    SUBJECT = "subject"


class Place(NamedTuple):
    """Where a face is. Unlike an id, it means the same person after tracking with other settings."""

    frame: int
    x: float
    y: float


class Correction(NamedTuple):
    kind: Kind
    face: Place
    """A split gives this frame and the later ones to a new person."""
    into: Place | None = None
    """Whose id a merge keeps."""
    name: str = ""


class People:
    """A snapshot of the tracks so far, with the corrections made. It never changes."""

    def __init__(self, tracks: Tracks, corrections: Sequence[Correction], names: Mapping[int, str]) -> None:
        self.tracks, self.frame_count = tracks, tracks.frame_count
        self.rows = tracks.rows(self.frame_count)
        self.person = self.rows["id"].copy()
        """For each row."""
        self.primary = self.rows["primary"].copy()
        self.subject: int | None = None
        self.unmatched: dict[int, str] = {}
        """Why each correction that does not fit these tracks was passed over, by its index."""
        self._names = dict(names)
        self._next_id = int(self.person.max(initial=-1)) + 1
        for index, correction in enumerate(corrections):
            try:
                self._make(correction)
            except AomtrackError as error:
                self.unmatched[index] = str(error)
        counts = np.bincount(self.person + 1, minlength=1)[1:]
        self.frames_of = {int(person): int(counts[person]) for person in np.flatnonzero(counts)}
        """How many frames each person is in, in the order of their ids."""
        if self.subject in self.frames_of:
            self.primary = self.person == self.subject
        else:
            self.subject = None
            self._replace_deleted_primaries(counts)

    @property
    def names(self) -> Mapping[int, str]:
        return {person: name for person, name in self._names.items() if name and person in self.frames_of}

    def label(self, person: int) -> str:
        return self._names.get(person) or f"Face {person}"

    def place_of(self, person: int, from_frame: int | None = None) -> Place:
        """Where the person is first seen from that frame on, or by default where they are clearest."""
        own = np.flatnonzero((self.person == person) & (self.rows["frame"] >= (from_frame or 0)))
        if not len(own):
            raise AomtrackError(f"{self.label(person)} is not seen from here on")
        row = self.rows[own[self.rows["confidence"][own].argmax() if from_frame is None else 0]]
        return Place(
            int(row["frame"]), round(float(row["middle"].real), 1), round(float(row["middle"].imag), 1)
        )

    def never_with(self, person: int) -> list[int]:
        """Those who share no frame with the person, and so could be the same."""
        frames = self.rows["frame"]
        together = set(np.unique(self.person[np.isin(frames, frames[self.person == person])]).tolist())
        return [other for other in self.frames_of if other not in together]

    def correct(self, result: Result) -> Result:
        """The faces of any fit of a frame, under their corrected ids, without those that were deleted."""
        if result.frame.index >= self.frame_count:
            return result
        span = self.tracks.span(result.frame.index)
        rows, persons, primaries = self.rows[span], self.person[span].tolist(), self.primary[span].tolist()
        faces, analysis = [], {}
        for row, number in pair_up(rows["middle"], rows["radius"], middles_of(result.faces)).items():
            if persons[row] != DELETED:
                face, primary = result.faces[number], primaries[row]
                calibration = self.tracks.calibration if primary else None
                faces.append(replace(face, id=persons[row], primary=primary, calibration=calibration))
                analysis[persons[row]] = result.analysis_of(face)
        faces.sort(key=lambda face: (not face.primary, face.id))
        return replace(result, faces=faces, analysis=analysis)

    def _make(self, correction: Correction) -> None:
        person, frames = self._person_at(correction.face), self.rows["frame"]
        own = self.person == person
        match correction.kind:
            case Kind.NAME:
                self._names[person] = correction.name
            case Kind.SUBJECT:
                self.subject = person
            case Kind.DELETE:
                self.person[own] = DELETED
            case Kind.SPLIT:
                if frames[own.argmax()] >= correction.face.frame:
                    raise AomtrackError(f"{self.label(person)} is not seen before this frame")
                self.person[own & (frames >= correction.face.frame)] = self._next_id
                self._next_id += 1
            case Kind.MERGE if correction.into:
                self._merge(person, self._person_at(correction.into))

    def _merge(self, person: int, into: int) -> None:
        if person == into:
            return
        own, frames = self.person == person, self.rows["frame"]
        if len(both := np.intersect1d(frames[own], frames[self.person == into], assume_unique=True)):
            raise AomtrackError(
                f"{self.label(person)} and {self.label(into)} are both in frame {both[0] + 1},"
                " so they cannot be one person"
            )
        self.person[own] = into
        self._names[into] = self._names.get(into) or self._names.get(person, "")
        if self.subject == person:
            self.subject = into

    def _person_at(self, place: Place) -> int:
        if place.frame < self.frame_count:
            span = self.tracks.span(place.frame)
            rows = self.rows[span]
            for row in pair_up(rows["middle"], rows["radius"], np.array([complex(place.x, place.y)])):
                if (person := int(self.person[span][row])) != DELETED:
                    return person
        raise AomtrackError(f"its face is not tracked in frame {place.frame + 1}")

    def _replace_deleted_primaries(self, counts: NDArray[np.intp]) -> None:
        """Whoever is in the most frames stands in, so that the choice does not flicker."""
        frames, kept = self.rows["frame"], self.person != DELETED
        if kept.all():
            return
        others = np.flatnonzero(kept & np.isin(frames, frames[self.primary & ~kept]))
        others = others[np.argsort(-counts[self.person[others]], kind="stable")]
        self.primary &= kept
        self.primary[others[np.unique(frames[others], return_index=True)[1]]] = True


class Corrected(Output):
    def __init__(self, output: Output, people: People) -> None:
        self._output, self._people = output, people

    def write(self, result: Result) -> None:
        self._output.write(self._people.correct(result))

    def close(self, complete: bool = True) -> None:
        self._output.close(complete)
