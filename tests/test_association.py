"""Who is who, on made-up faces whose scores are given."""

import itertools
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from aomtrack import load_model, signals
from aomtrack.convergence import Convergence
from aomtrack.detection.proposals import Region
from aomtrack.fitting.protocol import ScoredFit
from aomtrack.landmarks import as_complex
from aomtrack.tracking.association import assign
from aomtrack.tracking.estimator import Filter
from aomtrack.tracking.looks import Gallery
from aomtrack.tracking.people import People, Unknown

MODEL = load_model()
FILTER, MEAN = Filter(MODEL.cascade.shape, 1.0), as_complex(MODEL.cascade.shape.mean)

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@dataclass
class Seen:
    """Stands in for a `Sighting`. Its look is the person's number."""

    person: int
    seat: int = 0
    own: float = 10
    other: float = -10
    """Its scores against that person's gallery, and against anyone else's."""
    logit: float = 20
    view: int = 0

    def __post_init__(self):
        region = Region(200.0 * self.seat + 100j, 30.0)
        record = Convergence(np.array([region.centre + region.radius * MEAN]), 0.8, True)
        visibility, values = np.ones(68, np.float32), np.zeros(signals.SIZE, np.float32)
        self.fit = ScoredFit(record, region, self.logit, 5, visibility, self.view, values, values, 1.0)
        self.look = np.float32([self.person])

    def weigh(self, gallery, distance, seconds):
        return self.own if gallery.last[1][0] == self.person else self.other, None


def show(people, *faces):
    """One frame, in which each track follows whoever is in its seat. Returns each person's track."""
    people.now += 1 / 30
    seats, followed = {face.fit.region: face for face in faces}, {}
    for track in people.held.copy():
        if face := seats.pop(track.fit.region, None):
            followed[track] = face
        else:
            people.lose(track)
    waiting = {face.sighting.fit.region: face.waited + 1 for face in people.waiting}
    found = [Unknown(face, face.logit, 0, people.now, waiting.get(seat, 0)) for seat, face in seats.items()]
    people.identify(people.keep(followed, FILTER) + found, MODEL.thresholds, FILTER)
    return {int(track.gallery.last[1][0]): track for track in people.held}


@quick
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=4), elements=st.floats(-9, 9)))
def test_the_assignment_is_the_likeliest_of_all(scores):
    known, (faces, people) = assign(scores), scores.shape
    best = max(
        sum(scores[face, person] for face, person in enumerate(choice) if person is not None)
        for choice in itertools.permutations([*range(people), *[None] * faces], faces)
    )
    assert len(set(known.values())) == len(known)
    assert sum(scores[pair] for pair in known.items()) == pytest.approx(best)


@quick
@given(st.lists(st.tuples(st.permutations(range(5)), st.integers(0, 5), st.integers(1, 4)), max_size=10))
def test_however_people_come_go_and_change_seats_each_has_one_track(shots):
    people, tracks = People(), {}
    for order, count, frames in shots:
        for _ in range(frames):
            held = show(people, *(Seen(person, seat) for seat, person in enumerate(order[:count])))
            assert set(held) == set(order[:count]) and len(people.held) == count
            assert all(tracks.setdefault(person, track) is track for person, track in held.items())
    assert len(set(tracks.values())) == len(tracks) == len(people.held) + len(people.gone)


def test_a_face_that_may_be_someone_known_waits_and_is_then_new():
    people = People()
    (first,) = show(people, Seen(0)).values()
    held = [show(people, Seen(1, other=-1)) for _ in range(5)]
    assert held[:2] == [{}] * 2 and held[2] == held[4] and held[2][1] is not first


def test_a_doubtful_track_gives_way_to_a_likelier_person():
    people = People()
    (first,) = show(people, Seen(0)).values()
    show(people, Seen(1))
    assert show(people, Seen(0, other=1)) == {0: first}


@pytest.mark.parametrize(("logit", "frames"), [(7, 0), (5, 2), (3, None)])
def test_a_weak_face_needs_more_frames(logit, frames):
    people = People()
    assert next((frame for frame in range(9) if show(people, Seen(0, logit=logit))), None) == frames


def test_of_two_tracks_on_one_face_the_likelier_keeps_it():
    people = People()
    held = show(people, Seen(0, 0), Seen(1, 1))
    assert people.keep(dict.fromkeys(people.held, Seen(1, 1, other=5)), FILTER) == []
    assert (people.held, people.gone) == ([held[1]], [held[0]])


def test_only_so_many_people_are_remembered_but_a_pinned_one_always_is():
    people = People()
    people.pinned = first = show(people, Seen(0))[0]
    second = show(people, Seen(1))[1]
    for person in range(2, 270):
        show(people, Seen(person))
    assert first in people.gone and second not in people.gone and len(people.gone) == 256


def test_the_evidence_for_a_face_outlasts_a_bad_frame_but_not_a_bad_second():
    people, poor = People(), Seen(0, logit=-2)
    (track,) = show(people, Seen(0)).values()
    brief, lasting = (track.mean_logit_with(poor.fit, people.now + seconds) for seconds in (1 / 30, 1))
    assert brief > MODEL.thresholds.hold > lasting


def test_someone_long_gone_needs_more_proof():
    people = People()
    tracks = [show(people, Seen(person))[person] for person in range(20)]
    show(people)
    people.now += 10
    assert show(people, Seen(0, own=2))[0] is not tracks[0]
    assert show(people, Seen(19, 1, own=2))[19] is tracks[19]


def test_someone_who_comes_back_turned_is_known_when_they_face_the_camera():
    people = People()
    (first,) = show(people, Seen(0)).values()
    show(people)
    turned = [show(people, Seen(0, view=1, own=-10 if frame == 0 else 1)) for frame in range(30)]
    assert turned[-1][0] is not first
    assert [show(people, Seen(0)) for _ in range(40)][-1] == {0: first}


def test_a_wrong_split_is_mended_later_and_keeps_the_pin():
    people = People()
    people.pinned = first = show(people, Seen(0))[0]
    assert [show(people, Seen(1)) for _ in range(40)][-1][1] is not first
    relaxed = Seen(0, other=5)  # It follows smoothly from the grimace, too.
    assert [show(people, relaxed) for _ in range(60)][-1] == {0: people.pinned}


def test_a_look_is_learned_only_after_its_trial_and_not_after_a_doubt():
    gallery = Gallery(Seen(0))
    gallery.see(Seen(9))
    for _ in range(2):
        gallery.turn()
    gallery.doubt()
    gallery.turn()
    assert gallery.usual[0] == gallery.recent[1] == gallery.last[1] == 0


def test_the_usual_look_follows_a_lasting_change_and_not_a_brief_one():
    gallery = Gallery(Seen(0))
    for look in [0] * 300 + [1] * 3:
        gallery.learn(0, np.float32([look]))
    assert gallery.usual[0] < 0.15
    for _ in range(90):
        gallery.learn(0, np.float32([1]))
    assert gallery.usual[0] > 0.9
