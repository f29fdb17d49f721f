import json
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import av
import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import aomtrack
from aomtrack.errors import AomtrackError
from aomtrack.results.corrections import Correction, Kind, corrections_from
from aomtrack.results.people import People
from aomtrack.results.store import Corrections
from aomtrack.sources import open_source
from made_up_tracks import made_up, seats_of
from media import faces, write_video
from test_batch import track  # noqa: F401 - a fixture


def correction(people, kind, person, **others):
    return Correction(kind, people.footprint_of(person), **others)


def test_a_correction_touches_only_the_frames_that_were_seen_and_says_so():
    seen = People(made_up([{0: 0}] * 10 + [{0: 1}] * 30))
    merged = made_up([{0: 0}] * 40, shift=3)
    deleted = People(merged, [correction(seen, Kind.DELETE, 0)])
    assert deleted.faces["frame"].tolist() == [*range(10, 40)] and "30 more frames" in deleted.misfit_notes[0]
    named = People(merged, [correction(seen, Kind.NAME, 0, name="Ann")])
    assert named.results.columns()["name"].tolist() == ["Ann"] * 10 + [""] * 30 and named.misfits


def test_a_name_reaches_a_face_that_is_found_a_little_sooner():
    name = correction(People(made_up([{}] * 2 + [{0: 0}] * 20)), Kind.NAME, 0, name="Ann")
    people = People(made_up([{0: 0}] * 22), [name])
    assert (people.frames_of, people.results.names, people.misfits) == ({0: 22}, {0: "Ann"}, {})


def test_a_correction_whose_face_is_gone_touches_nobody_else():
    delete = correction(People(made_up([{0: 0, 1: 1}] * 5)), Kind.DELETE, 1)
    people = People(made_up([{0: 0}] * 5), [delete])
    assert people.frames_of == {0: 5} and "not tracked in frames 1 to 5" in people.refused[delete]


def test_a_split_and_a_merge_mend_a_swap_and_do_no_harm_once_the_tracker_is_right():
    swapped, made = made_up([{0: 0, 1: 1}] * 9 + [{0: 1, 1: 0}] * 9), []
    for person in (0, 1):
        made.append(Correction(Kind.SPLIT, People(swapped, made).footprint_of(person, 9)))
    for person, into in ((2, 1), (3, 0)):
        people = People(swapped, made)
        made.append(correction(people, Kind.MERGE, person, into=people.footprint_of(into)))
    for tracks in (swapped, made_up([{0: 0, 1: 1}] * 18)):
        people = People(tracks, made)
        assert (
            people.faces["id"].tolist() == [seat for _, seat in seats_of(people.faces)] and not people.misfits
        )


def test_a_split_leaves_later_frames_that_were_not_seen_and_says_so():
    seen = People(made_up([{0: 0}] * 20 + [{0: 1}] * 20))
    people = People(made_up([{0: 0}] * 40), [Correction(Kind.SPLIT, seen.footprint_of(0, 10))])
    assert people.faces["id"][[9, 10, 19, 39]].tolist() == [0, 1, 1, 0]
    assert "more frames" in people.misfit_notes[0]


def test_a_split_face_loses_the_name_though_the_tracker_has_parted_them_by_now():
    seen = People(made_up([{0: 0}] * 20))
    made = [correction(seen, Kind.NAME, 0, name="Ann"), Correction(Kind.SPLIT, seen.footprint_of(0, 10))]
    people = People(made_up([{0: 0}] * 10 + [{0: 1}] * 10), made)
    assert people.results.columns()["name"].tolist() == ["Ann"] * 10 + [""] * 10


def test_a_copy_with_no_provenance_keeps_its_ids_and_a_name_typed_after_a_split(tmp_path):
    tracks = made_up([{0: 0}] * 20)
    made = [Correction(Kind.SPLIT, People(tracks).footprint_of(0, 10))]
    table = pd.DataFrame(People(tracks, made).results.columns()).assign(name=[""] * 19 + ["Bob"])
    table.to_csv(tmp_path / "copy.csv", index=False)
    people = People(aomtrack.read_results(tmp_path / "copy.csv"), made)
    assert (people.frames_of, people.results.names) == ({0: 10, 1: 10}, {1: "Bob"})


def test_frames_that_are_kept_apart_keep_their_name():
    whole, parted = made_up([{0: 0}] * 40), made_up([{0: 0}] * 10 + [{0: 1}] * 30)
    made = [correction(People(whole), Kind.NAME, 0, name="Ann")]
    made.append(correction(People(parted, made), Kind.NAME, 1, name="Bob"))
    assert People(whole, made).results.columns()["name"].tolist() == ["Ann"] * 10 + ["Bob"] * 30


def test_a_results_file_remembers_its_subject(tmp_path):
    tracks = made_up([{0: 0, 1: 1}] * 5 + [{0: 0, 1: 2}] * 5)
    made = [correction(People(tracks), Kind.SUBJECT, 1)]
    People(tracks, made).results.save(tmp_path / "a.csv")
    opened = People(aomtrack.read_results(tmp_path / "a.csv"), made)
    made.append(correction(opened, Kind.MERGE, 2, into=opened.footprint_of(1)))
    merged = People(opened.tracks, made).faces
    assert opened.subject == 1 and merged["id"][merged["primary"]].tolist() == [1] * 10


@pytest.mark.parametrize(
    "content",
    [
        "{",
        "[]",
        '{"version": 3, "corrections": []}',
        '{"version": 2, "corrections": [{"kind": "name", "face": [[]]}]}',
    ],
    ids=range(4),
)
def test_a_file_of_corrections_that_cannot_be_read_is_named_and_kept(tmp_path, content):
    saved = Corrections(tmp_path, "a", "a.mp4")
    saved.add(correction(People(made_up([{0: 0}])), Kind.DELETE, 0))
    saved.path.write_text(content)
    with pytest.raises(AomtrackError, match="mend or move"):
        saved.save()
    assert saved.path.read_text() == content and saved.unsaved


FRAMES, SEATS = 12, 2
WINDOWS, CHOICES = st.integers(0, 1), st.integers(0, 99)


class TwoWindowsAndTheCommand(RuleBasedStateMachine):
    """The truth is kept by frame and seat, which no rerun changes."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.exact = mock.patch("aomtrack.results.people.EDGE_FRAMES", 0)
        self.exact.start()
        self.windows = [self.open(), self.open()]
        self.meanings, self.made, self.files = {}, [], {}
        self.rerun([], 0)

    def teardown(self):
        self.exact.stop()
        shutil.rmtree(self.folder)

    def open(self):
        return Corrections(self.folder, "recording", "talk.mp4")

    @rule(cuts=st.lists(st.integers(1, FRAMES - 1), max_size=3), shift=st.floats(-3, 3))
    def rerun(self, cuts, shift):
        takes = [sum(cut <= frame for cut in cuts) for frame in range(FRAMES)]
        self.tracks = made_up([{seat: SEATS * take + seat for seat in range(SEATS)} for take in takes], shift)

    @rule(
        window=WINDOWS,
        kind=st.sampled_from([each for each in Kind if each != Kind.REFIT]),
        who=CHOICES,
        at=CHOICES,
    )
    def correct(self, window, kind, who, at):
        saved = self.windows[window]
        people = People(self.tracks, saved.made)  # It may not have seen the other window's.
        if not (persons := list(people.frames_of)):
            return
        person = persons[who % len(persons)]
        others = people.never_with(person) if kind == Kind.MERGE else [person]
        if not others:
            return
        other = others[at % len(others)]
        own = people.faces[np.isin(people.faces["id"], (person, other))]
        first = int(own["frame"][at % len(own)]) if kind in (Kind.SPLIT, Kind.BAD) else 0
        if kind == Kind.SPLIT and first == own["frame"][0]:  # The window refuses it.
            return
        into = people.footprint_of(other) if kind == Kind.MERGE else None
        name = f"Name {len(self.meanings)}" * (kind == Kind.NAME)
        made = Correction(kind, people.footprint_of(person, first), into, name)
        saved.add(made)
        saved.save()
        self.meanings[made.id] = set(seats_of(own[own["frame"] >= first]))
        self.made.append(made)

    @rule(window=WINDOWS, redo=st.booleans())
    def undo_or_redo(self, window, redo):
        saved = self.windows[window]
        saved.load()
        try:
            changed = saved.redo() if redo else saved.undo()
        except AomtrackError:
            return
        saved.save()
        if not redo:
            self.made.remove(changed)
        elif changed not in self.made:
            self.made.append(changed)

    @rule(window=WINDOWS)
    def reopen(self, window):
        self.windows[window] = self.open()

    @rule(suffix=st.sampled_from([".csv", ".npz", ".jsonl"]), with_corrections=st.booleans())
    def save(self, suffix, with_corrections):
        """As a run does, which must refuse if the file holds a correction that it lacks."""
        path, made = self.folder / f"out{suffix}", self.open().made if with_corrections else []
        results = People(self.tracks, made).results
        if set(self.files.get(path, ())) <= set(made):
            results.save(path)
            self.files[path] = made
            again = aomtrack.read_results(path)
            pd.testing.assert_frame_equal(pd.DataFrame(again.columns()), pd.DataFrame(results.columns()))
        else:
            with pytest.raises(AomtrackError, match="does not have"):
                results.save(path)

    @rule(window=WINDOWS)
    def open_the_results(self, window):
        """An older file brings back nothing that was undone, and gets the corrections made since."""
        for path, held in self.files.items():
            results, saved = aomtrack.read_results(path), self.open()
            assert corrections_from(results.provenance) == held
            saved.adopt(held)
            saved.save()
            self.windows[window] = saved
            if held == self.made[: len(held)]:
                self.check(People(results, saved.made))

    @invariant()
    def nothing_is_lost_and_nothing_else_is_touched(self):
        assert self.open().made == self.made
        self.check(People(self.tracks, self.made))

    def check(self, people):
        ids = dict(zip(seats_of(people.faces), people.faces["id"].tolist(), strict=True))
        deleted = [self.meanings[each.id] for each in self.made if each.kind in (Kind.DELETE, Kind.BAD)]
        assert set(ids) == set(seats_of(self.tracks.faces)).difference(*deleted)
        assert len({(frame, person) for (frame, _), person in ids.items()}) == len(ids)
        assert set(people.results.index["frame"].tolist()) == set(range(FRAMES))
        for place, person in ids.items():
            last = next((each for each in self.made[::-1] if place in self.meanings[each.id]), None)
            if last is None or last.kind in (Kind.NAME, Kind.SPLIT):
                assert people.results.names.get(person, "") == (last.name if last else "")
        if self.made and (last := self.made[-1]) not in people.refused:
            seen = self.meanings[last.id] & set(ids)
            same = {place for place in ids if ids[place] in map(ids.get, seen)}
            if last.kind in (Kind.MERGE, Kind.SUBJECT):
                assert same == seen and len(set(map(ids.get, seen))) == 1
            if last.kind == Kind.SUBJECT:
                assert set(seats_of(people.faces[people.faces["primary"]])) == seen
            if last.kind == Kind.SPLIT:
                assert min(same)[0] == min(seen)[0]


TestAnySequence = TwoWindowsAndTheCommand.TestCase
TestAnySequence.settings = settings(
    max_examples=25,
    stateful_step_count=15,
    deadline=None,
    derandomize=True,
    database=None,
    phases=[Phase.generate],  # Shrinking a failure takes minutes.
)


def name_the_face(video, folder, name="Ann"):
    with open_source(video) as source:
        saved = Corrections.of(source, folder)
    saved.add(correction(People(aomtrack.track_video(video)), Kind.NAME, 0, name=name))
    saved.save()
    return saved


def test_a_batch_applies_corrections_and_never_drops_them_unasked(track, corrections):  # noqa: F811
    write_video(Path("in/a.mp4"), faces(4))
    track()
    saved = name_the_face("in/a.mp4", corrections)
    assert "applied 1 correction" in track()[1] and set(pd.read_csv("out/a.csv").name) == {"Ann"}
    assert "0 done, 1 finished before" in track()[1]
    status, said = track("in -o out --no-corrections")
    assert status == 1 and "holds 1 correction that this run does not have" in said
    saved.path.unlink()
    assert track("in -o out --fov 40")[0] == 1 and set(pd.read_csv("out/a.csv").name) == {"Ann"}
    with pytest.raises(AomtrackError, match="force=True"):
        aomtrack.track_video("in/a.mp4").save("out/a.csv")
    assert track("in -o out --force")[0] == 0 and "name" not in pd.read_csv("out/a.csv")


def test_the_command_counts_the_faces_that_it_wrote(track, corrections):  # noqa: F811
    with open_source(video := write_video(Path("in/a.mp4"), faces(4))) as source:
        saved = Corrections.of(source, corrections)
    saved.add(Correction(Kind.BAD, People(aomtrack.track_video(video)).footprint_of(0, 3)))
    saved.save()
    assert "4 frames, 3 with a face" in track("in/a.mp4 -o a.csv")[1]


def test_corrections_outlast_a_new_title_and_name(tmp_path, corrections):
    name_the_face(video := write_video(tmp_path / "a.mp4", faces(4)), corrections)
    with av.open(str(video)) as old, av.open(str(tmp_path / "b.mov"), "w") as new:
        new.metadata["title"] = "Interview"
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux():
            if packet.size:
                packet.stream = stream
                new.mux(packet)
    assert aomtrack.track_video(tmp_path / "b.mov").names == {0: "Ann"}
    assert not aomtrack.track_video(tmp_path / "b.mov", corrections=False).names


def test_released_corrections_are_applied_and_converted(track, shared_data, corrections):  # noqa: F811
    released = shared_data / "released" / "cfc457c"
    corrections.mkdir()
    (earlier,) = (
        shutil.copyfile(path, corrections / path.name) for path in released.glob("config/corrections/*")
    )
    shutil.copyfile(released / "pair.mp4", "in/a.mp4")
    Path("out").mkdir()
    for ending in ("csv", "csv.aomtrack.json"):
        shutil.copyfile(released / "results" / f"pair.{ending}", f"out/a.{ending}")
    status, said = track()
    table, before = pd.read_csv("out/a.csv"), pd.read_csv(released / "results" / "pair.csv")
    assert status == 0 and "applied 2 corrections" in said and "no longer" not in said
    assert table.name.tolist() == before.name.tolist() and np.allclose(table.x_30, before.x_30, atol=3)
    (converted,) = set(corrections.glob("*.json")) - {earlier}
    assert [np.ndim(each["face"]) for each in json.loads(converted.read_text())["corrections"]] == [3, 3]
    assert "0 done, 1 finished before" in track()[1]
