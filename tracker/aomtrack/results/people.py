"""Who each tracked face is, once the corrections are made."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from aomtrack.errors import AomtrackError
from aomtrack.results.corrections import Correction, Kind, Spot
from aomtrack.results.footprints import Footprint
from aomtrack.results.index import Index, pair_up
from aomtrack.results.table import Results

EDGE_FRAMES = 5
"""Other settings may find a face so many frames sooner, or lose it so many later."""
FITS = 0.9
"""The user is told of a correction whose face is found in a smaller share of its frames."""

Refit = Callable[[Correction, Index], Index]
"""Takes a refit and the entries from its frame on. Returns new entries to replace the first of those."""


class People:
    """Applies the `corrections` that `tracks` do not hold yet, to give `results`. It never changes."""

    def __init__(
        self, tracks: Results, corrections: Sequence[Correction] = (), refit: Refit | None = None
    ) -> None:
        self.tracks = tracks
        self.subject = _subject_of(tracks)
        self.misfits: dict[Correction, str] = {}
        """For each correction that does not fit these tracks as it did: what came of it, for the user."""
        self.refused: dict[Correction, str] = {}
        """Those of them that changed nothing, and why."""
        self.converted: list[Correction] = []
        """Those of 0.2.0, each with the footprint of whom it was taken to mean."""
        held = {record["id"] for record in tracks.corrections}
        to_make = [each for each in corrections if each.id not in held]
        self.results = self._corrected(to_make, refit) if to_make else tracks
        self.faces = self.results.faces
        ids, counts = np.unique(self.faces["id"], return_counts=True)
        self.frames_of = dict(zip(ids.tolist(), counts.tolist(), strict=True))
        """How many frames each person is in, in the order of their ids."""

    def label(self, person: int) -> str:
        return self.results.names.get(person) or f"Face {person}"

    def footprint_of(self, person: int, first: int = 0, last: int | None = None) -> Footprint:
        """Where the person is, in those frames."""
        frames = self.faces["frame"]
        own = (self.faces["id"] == person) & (frames >= first) & (last is None or frames <= last)
        if not own.any():
            where = "from here on" if last is None else "in those frames"
            raise AomtrackError(f"{self.label(person)} is not seen {where}")
        return Footprint.of(self.faces[own])

    def never_with(self, person: int) -> list[int]:
        """Those who share no frame with the person, and so could be the same."""
        frames, ids = self.faces["frame"], self.faces["id"]
        together = set(np.unique(ids[np.isin(frames, frames[ids == person])]).tolist())
        return [other for other in self.frames_of if other not in together]

    @property
    def misfit_notes(self) -> list[str]:
        return [f"{correction}: {note}" for correction, note in self.misfits.items()]

    def _corrected(self, corrections: Sequence[Correction], refit: Refit | None) -> Results:
        editing = _Editing(self.tracks, refit)
        for correction in corrections:
            try:
                converted = editing.converted(correction)
                if note := editing.make(converted):
                    self.misfits[correction] = note
                if converted != correction:
                    self.converted.append(converted)
            except _Misfit as error:
                self.refused[correction] = str(error)
                self.misfits[correction] = f"{error}, so it was kept and not applied"
        faces = editing.finished()
        present = set(np.unique(faces["id"]).tolist())
        self.subject = editing.subject if editing.subject in present else None
        layout = self.tracks.layout
        if self.subject is not None and "primary" not in layout.headers:
            layout = replace(layout, headers=(*layout.headers, "primary"))
        return replace(
            self.tracks.with_faces(faces),
            layout=layout,
            names={person: name for person, name in editing.names.items() if name and person in present},
            corrections=(*self.tracks.corrections, *(each.to_record() for each in corrections)),
        )


class _Misfit(Exception):
    """A correction that cannot be made to these tracks."""


class _Editing:
    """The faces while corrections are made to them, one after another."""

    def __init__(self, tracks: Results, refit: Refit | None) -> None:
        self._faces, self._refit = tracks.faces.copy(), refit
        self._lost_primary = np.zeros(tracks.frame_count, bool)
        self._next_id = int(self._faces["id"].max(initial=-1)) + 1
        self.names = dict(tracks.names)
        self.subject = _subject_of(tracks)

    def converted(self, correction: Correction) -> Correction:
        """With a footprint in place of each spot."""
        face, into = correction.face, correction.into
        if isinstance(face, Spot):
            face = self._footprint_at(face, face.frame if correction.kind == Kind.SPLIT else 0)
        return replace(
            correction, face=face, into=self._footprint_at(into, 0) if isinstance(into, Spot) else into
        )

    def make(self, correction: Correction) -> str:
        """Returns what the user should know, if it fits only in part."""
        assert isinstance(correction.face, Footprint)
        seen = self._match(correction.face)
        notes = [_shortfall(correction.face, seen)]
        match correction.kind:
            case Kind.DELETE | Kind.BAD:
                others = np.isin(self._faces["id"], self._faces["id"][seen]).sum() - len(seen)
                if others and correction.kind == Kind.DELETE:
                    notes.append(f"that face is now in {others:,} more frames, which were left")
                self._delete(seen)
            case Kind.REFIT:
                self._replace(correction, seen, correction.face.first)
            case Kind.SPLIT:
                notes.append(self._split(correction.face, seen))
            case Kind.MERGE:
                assert isinstance(correction.into, Footprint)
                notes += self._merge(seen, correction.into)
            case Kind.NAME:
                persons, note = self._isolate(correction.face, seen)
                self.names |= dict.fromkeys(persons, correction.name)
                notes.append(note)
            case Kind.SUBJECT:
                persons, note = self._isolate(correction.face, seen)
                self._unite(persons)
                self.subject = persons[0]
                notes.append(note)
        return "; ".join(filter(None, dict.fromkeys(notes)))

    def finished(self) -> Index:
        """Where a primary face was deleted, whoever is in the most frames stands in, so as not to flicker."""
        faces = self._faces
        if self.subject is not None and (own := faces["id"] == self.subject).any():
            faces["primary"] = own
            return faces
        others = np.flatnonzero(self._lost_primary[faces["frame"]])
        others = others[np.argsort(-np.bincount(faces["id"])[faces["id"][others]], kind="stable")]
        faces["primary"][others[np.unique(faces["frame"][others], return_index=True)[1]]] = True
        return faces

    def _match(self, footprint: Footprint) -> NDArray[np.intp]:
        if not len(seen := footprint.match(self._faces)):
            raise _Misfit(f"its face is not tracked in frames {footprint.first + 1} to {footprint.last + 1}")
        return seen

    def _footprint_at(self, spot: Spot, first: int) -> Footprint:
        faces = self._faces
        there = faces[faces["frame"] == spot.frame]
        if not (pairs := pair_up(there, np.array([complex(spot.x, spot.y)]))):
            raise _Misfit(f"its face is not tracked in frame {spot.frame + 1}")
        return Footprint.of(faces[(faces["id"] == there["id"][min(pairs)]) & (faces["frame"] >= first)])

    def _with_edges(self, footprint: Footprint, seen: NDArray[np.intp]) -> NDArray[np.bool_]:
        """The faces that were seen, and all those of the few frames round them."""
        frames = self._faces["frame"]
        near = footprint.reaches(frames, EDGE_FRAMES) & ~np.isin(frames, frames[seen])
        near[seen] = True
        return near

    def _isolate(self, footprint: Footprint, seen: NDArray[np.intp]) -> tuple[list[int], str]:
        """The ids of the face that was seen, the commonest first. No other frames keep those ids."""
        ids, near = self._faces["id"], self._with_edges(footprint, seen)
        found, counts = np.unique(ids[seen], return_counts=True)
        persons, parted = [], 0
        for person in found[np.argsort(-counts, kind="stable")].tolist():
            has_id = ids == person
            if not near[has_id].all():
                inside = np.isin(np.arange(len(ids)), seen) & has_id
                outside = has_id & ~inside
                parted += int(outside.sum())
                smaller = outside if inside.sum() >= outside.sum() else inside
                new = self._give_new_id(smaller)
                self.names[new] = self.names.get(person, "")
                person = new if smaller is inside else person
            persons.append(person)
        return persons, _kept_apart(parted)

    def _give_new_id(self, where: NDArray[np.bool_]) -> int:
        person, self._next_id = self._next_id, self._next_id + 1
        self._faces["id"][where] = person
        return person

    def _split(self, footprint: Footprint, seen: NDArray[np.intp]) -> str:
        """The face that was seen no longer has the id or the name of anyone in an earlier frame."""
        ids, near = self._faces["id"], self._with_edges(footprint, seen)
        later, parted = self._faces["frame"] >= self._faces["frame"][seen[0]], 0
        earlier = np.unique(ids[~later]).tolist()
        earlier_names = {self.names.get(person) for person in earlier}
        for person in np.unique(ids[seen]).tolist():
            if person in earlier:
                parted += int(((ids == person) & later & ~near).sum())
                self._give_new_id((ids == person) & later & near)
            elif self.names.get(person) in earlier_names:  # The tracker has parted them by now.
                self.names.pop(person, None)
        return _kept_apart(parted)

    def _merge(self, seen: NDArray[np.intp], into: Footprint) -> list[str]:
        ids, frames, into_seen = self._faces["id"], self._faces["frame"], self._match(into)
        if len(both := np.intersect1d(frames[seen], frames[into_seen])):
            raise _Misfit(f"the two faces are both in frame {both[0] + 1}")
        together = np.union1d(seen, into_seen)
        persons, note = self._isolate(Footprint.of(self._faces[together]), together)
        kept = int(np.bincount(ids[into_seen]).argmax())
        self._unite([kept, *(person for person in persons if person != kept)])
        return [_shortfall(into, into_seen), note]

    def _unite(self, persons: list[int]) -> None:
        """Under the first id. A face stays apart if its frame would have the person twice."""
        ids, frames = self._faces["id"], self._faces["frame"]
        into = persons[0]
        for person in persons[1:]:
            ids[(ids == person) & ~np.isin(frames, frames[ids == into])] = into
            self.names[into] = self.names.get(into) or self.names.get(person, "")
            self.subject = into if self.subject == person else self.subject

    def _delete(self, seen: NDArray[np.intp]) -> None:
        self._lost_primary[self._faces["frame"][seen[self._faces["primary"][seen]]]] = True
        self._faces = np.delete(self._faces, seen)

    def _replace(self, correction: Correction, seen: NDArray[np.intp], first: int) -> None:
        seen = seen[self._faces["frame"][seen] == first + np.arange(len(seen))]
        if not len(seen):
            raise _Misfit(f"its face is not tracked in frame {first + 1}")
        if self._refit is None:
            raise _Misfit("it needs the video")
        refitted = self._refit(correction, self._faces[seen]).copy()
        seen = seen[: len(refitted)]
        for key in ("id", "primary", "origin"):
            refitted[key] = self._faces[key][seen]
        self._faces[seen] = refitted[: len(seen)]


def _shortfall(footprint: Footprint, seen: NDArray[np.intp]) -> str:
    if len(seen) >= FITS * footprint.frame_count:
        return ""
    return f"its face is tracked in only {len(seen):,} of its {footprint.frame_count:,} frames"


def _kept_apart(frames: int) -> str:
    return f"{frames:,} more frames had that face's id, and were kept apart" if frames else ""


def _subject_of(tracks: Results) -> int | None:
    """Whom a results file already has as its subject, unless its `primary` column was edited since."""
    faces = tracks.faces
    if any(each.get("kind") == Kind.SUBJECT for each in tracks.corrections) and faces["primary"].any():
        person = int(faces["id"][faces["primary"].argmax()])
        if np.array_equal(faces["primary"], faces["id"] == person):
            return person
    return None
