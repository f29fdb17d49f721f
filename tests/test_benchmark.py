import importlib
import re
import sys

import cv2
import numpy as np
import pytest

import aomtrack
from aomtrack.config import FITTER_NAMES
from aomtrack.sources.demo import DemoSource
from aomtrack.training.labels import LabelledFace
from aomtrack_bench import __main__ as command
from aomtrack_bench.bench import FIND_FACES, PEER, TRACKER, Bench
from aomtrack_bench.data import Data
from aomtrack_bench.footage.scene import Placement, Scene, portrait
from aomtrack_bench.peers import MESH_MAP, MODEL
from aomtrack_bench.profiler import share_of_time
from aomtrack_bench.runs import Report, Run, Shot, delay, frames_until, mean_error, race, share_held
from aomtrack_bench.scores import auc, error_rows, fitted_errors
from aomtrack_bench.sections import framing, identity, moved
from aomtrack_bench.sections.clips import bearded_man
from aomtrack_bench.sections.command import _timed
from aomtrack_bench.sections.continuity import id_changes
from aomtrack_bench.sections.diverse import in_box
from aomtrack_bench.sections.expressions import closures
from aomtrack_bench.sections.occlusion import APPROACH_FRAMES, off_edge
from aomtrack_bench.table import Row, refreshed, row, table
from drawn_head import view

FACE, OTHER = view(), view() + np.array([200, 0])
PICTURE = np.zeros((4, 4, 3), np.uint8)


@pytest.fixture
def marked(tmp_path):
    """A tilted face whose photo is black but for a white spot on the chin."""
    points = view((0, 0, 25), (30, 0, 300))
    y, x = np.indices((480, 640))
    spot = 255 * np.exp(-((x - points[8, 0]) ** 2 + (y - points[8, 1]) ** 2) / 50)
    cv2.imwrite(str(tmp_path / "spot.png"), spot.astype(np.uint8))
    return portrait(LabelledFace(tmp_path / "spot.png", points))


def scripted(truths, sightings):
    shots = [Shot(PICTURE, 0, np.array(truth)) for truth in truths]
    reports = iter(
        Report(1.0, np.reshape(list(seen.values()), (-1, 68, 2)), list(seen)) for seen in sightings
    )
    return race(shots, {"": lambda stretch: [next(reports) for _ in stretch]}, turn=2)[""]


@pytest.mark.parametrize(
    "place", [Placement(), Placement(200.3, 150.7, 60, -40), Placement(400, 200, 400, 30)]
)
def test_the_truth_moves_exactly_with_the_pixels(marked, place):
    canvas = np.zeros((480, 640, 3), np.uint8)
    marked.draw(canvas, place)
    moments = cv2.moments(canvas[..., 0])
    points = marked.points_at(place)
    assert np.array([moments["m10"], moments["m01"]]) / moments["m00"] == pytest.approx(points[8], abs=0.1)
    across, down = points[45] - points[36]
    assert np.degrees(np.arctan2(down, across)) == pytest.approx(place.roll, abs=0.01)


def test_motions_are_as_hard_as_stated():
    def film(motion):
        places, lights = zip(*map(motion, range(moved.FRAMES)), strict=True)
        return Placement(*np.transpose(places)), np.array(lights)

    for motion in (moved.sweep, moved.jerks):
        places, _ = film(motion)
        assert np.max(np.hypot(np.diff(places.x), np.diff(places.y)) / places.width[1:]) == pytest.approx(
            0.2, 0.01
        )
    places, lights = film(moved.all_at_once)
    assert (places.roll.min(), places.roll.max(), lights.min()) == pytest.approx((-45, 45, 0.15))
    assert places.width.max() / places.width.min() == pytest.approx(2)


def test_a_third_of_the_face_leaves_the_frame(marked):
    x = list(off_edge(0, marked, axis=0, sign=-1))[APPROACH_FRAMES].truth[0, :, 0]
    assert -x.min() / np.ptp(x) == pytest.approx(1 / 3)


def test_footage_is_seeded_and_its_noise_is_fresh(marked):
    scene = Scene(1)
    first, second = scene.shoot((marked, None)), scene.shoot((marked, None))
    assert np.array_equal(first.image, Scene(1).shoot().image)
    assert np.std(first.image.astype(float) - second.image) == pytest.approx(3 * np.sqrt(2), abs=0.3)
    assert np.isnan(first.truth).all()


def test_lost_stray_and_doubled_frames_count_against_a_tracker():
    run = scripted(
        [[FACE]] * 4 + [[FACE * np.nan]],
        [{}, {0: FACE}, {0: FACE, 1: FACE + 1}, {0: OTHER}, {0: FACE}],
    )
    assert (share_held([run]), mean_error([run]), run.strays, run.doubles) == (0.5, 0, 2, 1)
    assert (frames_until(run.held[:, 0]), frames_until(run.held[3:, 0])) == (1, np.inf)


def test_a_flutter_is_one_closure():
    assert closures(np.array([1, 0.2, 0.6, 0.2, 1, 0.6, 1, 0.1, 1])) == [(1, 4), (7, 8)]


def test_ids_follow_places_and_not_the_order_of_the_reference():
    truths = [[FACE, OTHER], [OTHER, FACE], [FACE, OTHER], [FACE, OTHER]]
    both = {0: FACE, 1: OTHER}
    assert id_changes(scripted(truths, [both] * 4)) == 0
    assert id_changes(scripted(truths, [both, both, {0: FACE}, {0: FACE, 2: OTHER}])) == 1


@pytest.mark.parametrize(
    ("later", "apart", "same"),
    [
        ([{1: FACE}] * 2, True, False),
        ([{0: FACE}] * 2, False, True),
        ([{0: FACE}, {1: FACE}], False, False),
        ([{}] * 2, False, False),
    ],
)
def test_one_wrong_frame_or_a_missed_face_fails_an_identity_trial(later, apart, same):
    run = scripted([[FACE, FACE * np.nan]] + [[FACE * np.nan, FACE]] * 2, [{0: FACE}, *later])
    assert (identity.told_apart(run), identity.recognised(run)) == (apart, same)


@pytest.mark.parametrize("gap", [0, 1, 5, 300])
def test_a_gap_lasts_as_long_as_stated(marked, gap):
    shots = [(shot.time, shot.truth) for shot in identity.visits(0, marked, marked, gap, identity.THERE)]
    back = next(time for time, truth in shots if np.isfinite(truth[1]).all())
    assert back == pytest.approx(identity.VISIT_SECONDS + gap)
    assert np.all(np.diff([time for time, _ in shots]) > 0)


def test_a_fit_is_scored_on_the_labelled_points_in_their_box():
    truth = FACE.copy()
    truth[:30] = np.nan
    side = np.ptp(truth[30:], axis=0).max()
    run = scripted(
        [[truth]] * 3,
        [{0: OTHER, 1: FACE + np.array([0.09 * side, 0])}, {0: FACE + np.array([0.11 * side, 0])}, {}],
    )
    np.testing.assert_allclose(fitted_errors(run), [9, np.nan, np.nan])


def test_errors_are_compared_on_the_faces_that_both_find():
    errors = {TRACKER: np.array([2, 4, 9, np.nan]), PEER: np.array([3, 5, np.nan, np.nan])}
    assert table(list(error_rows("Faces", errors, "found", "NME"))).splitlines()[2:] == [
        "| Faces: found, of 4 | 75.0% | 50.0% |",
        "| · NME | 5.00 | 4.00 |",
        "| · NME on the 2 found by both | 3.00 | 4.00 |",
    ]


def test_a_face_is_in_a_box_only_at_its_place_and_size():
    box = np.array([FACE.min(axis=0), FACE.max(axis=0)])
    tiny = (FACE + 3 * FACE.mean(axis=0)) / 4
    assert in_box(np.array([OTHER, FACE]), box)
    assert not in_box(np.array([FACE + 2 * np.ptp(box, axis=0), tiny]), box)
    assert not in_box(np.empty((0, 68, 2)), box)


def test_a_reframed_photo_keeps_its_labels(tmp_path, marked):
    face = LabelledFace(tmp_path / "spot.png", view((0, 0, 25), (30, 0, 300)))
    assert np.ptp(framing.reframed(face, 624).truth[0, :, 1]) == pytest.approx(624)
    shot = framing.reframed(face, 160, 130)
    assert cv2.minMaxLoc(shot.image[..., 0])[3] == pytest.approx(shot.truth[0, 8], abs=1)


def test_lag_is_the_delay_and_not_a_steady_offset():
    times = np.arange(60) / 30

    def at(time):
        return FACE + np.array([40 * np.sin(3 * time), 0])

    reports = [Report(0, at(time - 0.01)[None] + 1, [0]) for time in times]
    run = Run(reports, [at(time)[None] for time in times], list(times))
    assert moved.lag([run]) == pytest.approx(0.01, rel=0.03)


def test_a_wait_counts_from_the_first_frame_in_view():
    run = scripted([[FACE * np.nan], [FACE], [FACE]], [{}, {}, {0: FACE}])
    run.times = [0, 1, 1.5]
    assert delay(run) == 0.5


def test_the_bearded_man_is_placed_where_the_reference_loses_him():
    man = FACE + np.array([600, 0])
    truth = np.array([[FACE, man], [FACE, man * np.nan], [man + 10, FACE]])
    np.testing.assert_allclose(bearded_man(truth), [man, man + 5, man + 10])


def test_auc_counts_ties_as_half():
    assert auc(np.array([1.0, 0.5]), np.array([0.5, 0.0])) == 0.875
    assert np.isnan(auc(np.ones(3), np.empty(0)))


def test_the_peer_runs_once_for_the_same_frames_and_keeps_no_times(tmp_path, monkeypatch):
    (tmp_path / "peers").mkdir()
    for name in (MODEL, MESH_MAP):
        (tmp_path / "peers" / name).write_text(name)
    started = []

    class Peers:
        def landmarker(self, max_faces):
            started.append(max_faces)
            return lambda shots: [Report(1.0, shot.truth + 1, [-1], [(1, 2, 3)]) for shot in shots]

    def look(frame, **options):
        bench = Bench(Data(tmp_path), model, FITTER_NAMES[0], tmp_path, tmp_path / "cache", tmp_path)
        return bench.look([Shot(demo.render(frame), 0, demo.truth(frame)[None])], **options)

    monkeypatch.setattr(Bench, "start_peers", lambda _: Peers())
    demo, model = DemoSource((480, 360)), aomtrack.load_model()
    first, again = look(5), look(5)
    assert started == [4]
    assert list(again) == [TRACKER, FIND_FACES, PEER]
    assert all(run.held.all() for run in again.values())
    np.testing.assert_allclose(again[PEER].points, first[PEER].points, atol=1e-3)
    assert again[PEER].reports[0].angles(0) == [1, 2, 3]
    assert np.isnan(again[PEER].reports[0].seconds)
    look(40), look(5, peer_faces=1)
    assert started == [4, 4, 1]
    assert cv2.imread(str(tmp_path / "repeated.png")).shape == (1080, 1920, 3)


def test_the_profiler_gives_no_figure_for_code_that_never_ran(tmp_path):
    bench, shots = Bench(Data(tmp_path), aomtrack.load_model()), [Shot(DemoSource().render(0), 0)] * 100
    assert share_of_time("Tracker.update", bench.tracker(), shots) == 1
    assert np.isnan(share_of_time("no such function", bench.tracker(), shots))


def test_a_table_has_every_column_and_names_missing_figures():
    assert table([row("Wait", {"a": np.inf}, "{}"), row("NME", {"b": np.nan, "a": 1.26}, "{:.1f}")]) == (
        "| Measure | a | b |\n| --- | --- | --- |\n| Wait | never |  |\n| NME | 1.3 | none |"
    )


def test_the_page_keeps_its_own_rows_and_columns_and_takes_the_new_figures():
    page = "A\n<!-- a -->\n| Measure | ours |\n| --- | --- |\n| Hard, of 9 | old |\n| · error | old |\n\nB\n"
    figures = {"Easy, of 5": "1", "· error": "2", "Hard, of 8": "3"}
    rows = [
        Row(measure, {"ours": value, "peer": "0"}) for measure, value in [*figures.items(), ("· error", "4")]
    ]
    assert refreshed(page, "a", rows) == page.replace("of 9 | old", "of 8 | 3").replace("old", "4")
    assert refreshed(page, "b", rows) == page
    with pytest.raises(aomtrack.AomtrackError, match="not measured: Hard"):
        refreshed(page, "a", rows[:2])


@pytest.mark.parametrize("name", command.ACCURACY + command.TIMING)
def test_every_section_imports_and_says_what_it_measures(name):
    section = importlib.import_module(command.module_of(name))
    assert callable(section.rows) and section.__doc__


def test_every_table_of_the_page_has_a_section():
    assert set(re.findall(r"<!-- ([\w-]+) -->", command.PAGE.read_text("utf-8"))) <= {
        *command.ACCURACY,
        *command.TIMING,
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["photoes"], "no section 'photoes'"),
        (["--write", "--quick"], "full runs"),
        (["--write", "--no-peers"], "full runs"),
    ],
)
def test_bad_arguments_are_refused(words, message, capsys):
    with pytest.raises(SystemExit):
        command.main(words)
    assert message in capsys.readouterr().err


def test_missing_data_is_named(tmp_path, capsys):
    assert command.main(["photos", "--data", str(tmp_path)]) == 1
    assert "no clips folder" in " ".join(capsys.readouterr().err.split())


def test_a_commands_peak_memory_is_its_own_and_not_the_benchmarks():
    assert 30 < _timed(sys.executable, "-c", "b'x' * 30_000_000").megabytes < 70
