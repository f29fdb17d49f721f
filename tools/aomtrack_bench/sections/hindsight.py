"""What a whole recording gives beyond the live tracker: people, earlier frames, and small movements.

Each piece of footage is written to an H.264 file, which goes through `track_video`, and through a live
`Tracker` with `thorough=True` on the same frames.

- People. The 33 studio people that nothing was trained or tuned on, each photo held for a second with fresh
  noise. One faces front, leaves for a second, comes back turned, and faces front after a cut.
- Newcomers. 16 faces, 50 to 120 px wide, each appear at once beside a tracked one.
- Real clips. The eleven with faces, which show 14 people between them.
- Small movements. As in `motion`, with 90 mm between the outer eye corners, and coded without loss. The flash
  is half a sine, read in the frame of its true peak. The tremor moves the mouth's corners, and is read in
  phase with the truth.
"""

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import av
import numpy as np

import aomtrack
from aomtrack.landmarks import as_complex
from aomtrack.results.index import DOUBTFUL
from aomtrack.results.table import Results
from aomtrack.sources import open_source
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import TRACKER, Bench, compare
from aomtrack_bench.footage.oscillation import EYE_SPAN, moves, oscillating, through_h264
from aomtrack_bench.footage.scene import FRAME_RATE, HD, NOISE, Placement, Scene, Sprite
from aomtrack_bench.footage.studio import people
from aomtrack_bench.runs import NO_FACES, Race, Report, Run, Shot
from aomtrack_bench.sections import motion
from aomtrack_bench.sections.clips import BEARD, SINGLE_FACE, TALKING, THREE_FACES
from aomtrack_bench.table import Row, row

WHOLE = "`track_video`"
PIXELS_A_MM = EYE_SPAN / 90
"""The outer corners of an adult's eyes are about 90 mm apart."""
FLASH_MM, FLASH_SECONDS = 2.0, 0.2
TREMOR_MM, TREMOR_HERTZ = 1.0, 5.0

_FACES, _SECONDS = 8, 4.0
_NEWCOMERS, _ARRIVAL = 16, 20


def rows(bench: Bench) -> Iterator[Row]:
    yield from _people_rows(bench)
    yield from _newcomer_rows(bench)
    yield from _clip_rows(bench)
    yield from _movement_rows(bench)


def both_ways(bench: Bench, shots: Iterable[Shot], crf: int = 0) -> Race:
    """The same file, through the live tracker and with hindsight. A `crf` of 0 loses nothing."""
    with tempfile.TemporaryDirectory() as folder:
        truths: list[np.ndarray] = []
        with av.open(str(path := Path(folder, "footage.mp4")), "w") as file:
            stream = file.add_stream(
                "libx264", FRAME_RATE, {"crf": str(crf), "preset": "veryfast", "threads": "1"}
            )
            assert isinstance(stream, av.VideoStream)
            for shot in shots:
                if not truths:
                    stream.height, stream.width = shot.image.shape[:2]
                file.mux(stream.encode(av.VideoFrame.from_ndarray(shot.image, "bgr24")))
                truths.append(shot.truth)
            file.mux(stream.encode())
        return _on_file(bench, path, truths)


def _on_file(bench: Bench, path: Path, truths: Iterable[np.ndarray]) -> Race:
    with open_source(path) as source:
        shots = (
            Shot(frame.pixels, frame.timestamp, truth) for frame, truth in zip(source, truths, strict=False)
        )
        live = bench.track(shots, thorough=True)
    results, reports = _tracked(bench, path), []
    assert results.maker
    for frame in range(len(live.reports)):
        reports.append(
            Report.of([results.maker.face(each) for each in results.rows(results.faces_in(frame))], 0)
        )
    return {WHOLE: Run(reports, live.truths, live.times), TRACKER: live}


def _tracked(bench: Bench, path: Path, **options: float) -> Results:
    return aomtrack.track_video(path, corrections=False, model=bench.model, fitter=bench.fitter, **options)


def _people_rows(bench: Bench) -> Iterator[Row]:
    cast = people(bench.data)
    for title, pose in (("three-quarters", 1), ("in profile", 2)):
        trials = [
            [each.front, None, each.turn(("left", "right")[number % 2])[pose], each.front]
            for number, each in enumerate(cast)
        ]
        races = [both_ways(bench, slides(*trial), 20) for trial in enumerate(trials)]
        yield compare(f"Back {title}, and then facing front: one id", races, _share(_has_one_id), "{:.0%}")
    races, random = [], np.random.default_rng(0)
    for number, (one, other) in enumerate(itertools.pairwise([*cast, cast[0]])):
        turned = other.turn(("left", "right")[number % 2])[1]
        races.append(both_ways(bench, slides(number, [one.front, None, turned, one.front]), 20))
    yield compare(
        "The same with a stranger, three-quarters: an id covers both",
        races,
        _share(_mixes([0, 0, 1, 0])),
        "{:.0%}",
    )
    order = [number for _ in range(2) for number in random.permutation(len(cast)).tolist()]
    photos = [cast[number].views[random.integers(5)] for number in order]
    race = both_ways(bench, slides(0, photos), 20)
    title = f"{len(cast)} people twice each, cut together in any pose"
    yield row(f"{title}: ids", {name: len(set().union(*_ids(run))) for name, run in race.items()}, "{}")
    yield row(
        "· ids that cover two people", {name: _mixed_ids(run, order) for name, run in race.items()}, "{}"
    )


def slides(seed: int, photos: Sequence[Path | None]) -> Iterator[Shot]:
    """A second of each, with fresh noise. None is an empty wall."""
    random, images = np.random.default_rng(seed), [read_image(photo) for photo in photos if photo]
    wall, shown = np.full_like(images[0], images[0][0, 0]), iter(images)
    for number, photo in enumerate(photos):
        image = next(shown) if photo else wall
        for frame in range(FRAME_RATE):
            grain = NOISE * random.standard_normal((*image.shape[:2], 1), np.float32)
            yield Shot(np.clip(image + grain + 0.5, 0, 255).astype(np.uint8), number + frame / FRAME_RATE)


def _ids(run: Run) -> list[set[int]]:
    """Those of each slide."""
    starts = range(0, len(run.reports), FRAME_RATE)
    return [
        {each for report in run.reports[start : start + FRAME_RATE] for each in report.ids}
        for start in starts
    ]


def _has_one_id(run: Run) -> bool:
    first, _, turned, last = _ids(run)
    return len(first) == 1 and first == turned == last


def _mixed_ids(run: Run, persons: Sequence[int]) -> int:
    owners = {(each, person) for ids, person in zip(_ids(run), persons, strict=True) for each in ids}
    return int((np.bincount([each for each, _ in owners]) > 1).sum())


def _mixes(persons: Sequence[int]) -> Callable[[Run], bool]:
    return lambda run: _mixed_ids(run, persons) > 0


def _share(test: Callable[[Run], float]) -> Callable[[list[Run]], float]:
    return lambda runs: float(np.mean([test(run) for run in runs]))


def _newcomer_rows(bench: Bench) -> Iterator[Row]:
    host, *others = bench.data.portraits(_NEWCOMERS + 1)
    races = [
        both_ways(bench, _arrival(seed, host, each), 20)
        for seed, each in enumerate(bench.data.sample(others))
    ]
    missed = _share(lambda run: np.isnan(run.points[_ARRIVAL:, 1, 0, 0]).sum())
    yield compare("A second face appears in 720p: frames missed", races, missed, "{:.1f}")
    early = _share(lambda run: (run.counts[:_ARRIVAL] > 1).sum())
    yield compare("· frames that have it before it is there", races, early, "{:.1f}")


def _arrival(seed: int, host: Sprite, newcomer: Sprite) -> Iterator[Shot]:
    scene, random = Scene(seed, HD), np.random.default_rng(seed)
    place = Placement(random.uniform(600, 1200), random.uniform(100, 620), random.uniform(50, 120))
    for frame in range(3 * _ARRIVAL):
        yield scene.shoot((host, Placement(250, 360, 180)), (newcomer, place if frame >= _ARRIVAL else None))


def _clip_rows(bench: Bench) -> Iterator[Row]:
    folder, races = bench.data.folder / "clips", []
    for name in bench.data.sample((*SINGLE_FACE, THREE_FACES, BEARD)):
        races.append(_on_file(bench, folder / name, itertools.repeat(NO_FACES)))
    yield compare("Real clips: faces", races, lambda runs: sum(run.counts.sum() for run in runs), "{:,}")
    yield compare("· doubtful ones", races, lambda runs: sum(map(_doubtful, runs)), "{:,}")
    yield compare("· ids", races, lambda runs: sum(len(set().union(*_ids(run))) for run in runs), "{}")
    lags: dict[str, list[float]] = {WHOLE: [], TRACKER: []}
    for name in TALKING[:2]:
        raw = _tracked(bench, folder / name, smoothing=0).columns()["jawOpen"]
        for title, run in _on_file(bench, folder / name, itertools.repeat(NO_FACES)).items():
            jaw = np.array([report.faces[0].blendshapes["jawOpen"] for report in run.reports])
            lags[title].append(1000 * _lag(jaw, raw, np.array(run.times)))
    yield row(
        "Lag of `jawOpen` in speech, behind the raw fits",
        {name: float(np.mean(each)) for name, each in lags.items()},
        "{:z.0f} ms",
    )


def _doubtful(run: Run) -> int:
    return sum(face.confidence < DOUBTFUL for report in run.reports for face in report.faces)


def _lag(values: np.ndarray, raw: np.ndarray, times: np.ndarray) -> float:
    """The seconds by which `raw` must be delayed to match `values` best."""
    delays = np.arange(-0.3, 0.3, 0.001)
    return delays[
        np.argmax([np.corrcoef(values, np.interp(times - delay, times, raw))[0, 1] for delay in delays])
    ]


def _movement_rows(bench: Bench) -> Iterator[Row]:
    faces = list(enumerate(bench.data.sample(bench.data.portraits(_FACES))))

    def races(footage: Callable[[int, Sprite], Iterable[Shot]]) -> list[Race]:
        return [both_ways(bench, footage(*face)) for face in faces]

    yield compare("Kept of a brow flash, 2 mm for 200 ms", races(_flash), _share(_flash_kept), "{:.0%}")
    yield compare("Kept of a lip tremor, ±1 mm at 5 Hz", races(_tremor), _share(_tremor_kept), "{:.0%}")
    coded = races(lambda *face: through_h264(_tremor(*face)))
    yield compare("· through H.264", coded, _share(_tremor_kept), "{:.0%}")
    slow = races(
        lambda seed, face: oscillating(seed, face, "mouth corners", *motion.SLOW, _SECONDS + 1, motion.NOISE)
    )
    lag = _share(lambda run: motion.lag(run.points[:, 0], run.truth[0, 0], "mouth corners"))
    yield compare("Lag of the lips at 0.5 Hz", slow, lag, "{:z.0f} ms")
    wobble = _share(lambda run: motion.wobble(run.points[:, 0]))
    yield compare("Wobble at rest", races(motion.at_rest), wobble, "{:.3f} px")


def _flash(seed: int, face: Sprite) -> list[Shot]:
    """Half a sine, in the middle of a face at rest."""
    rest = list(oscillating(seed, face, "brows", 0, 0, _SECONDS, motion.NOISE))
    size, hertz = FLASH_MM * PIXELS_A_MM, 1 / (2 * FLASH_SECONDS)
    flash = list(oscillating(seed, face, "brows", size, hertz, FLASH_SECONDS, motion.NOISE))
    return [*rest[: len(rest) // 2], *flash, *rest[len(rest) // 2 :]]


def _tremor(seed: int, face: Sprite) -> Iterator[Shot]:
    return oscillating(
        seed, face, "mouth corners", TREMOR_MM * PIXELS_A_MM, TREMOR_HERTZ, _SECONDS, motion.NOISE
    )


def _millimetres(run: Run, part: str) -> np.ndarray:
    """How far the reported points have gone the way that the part moves."""
    move = moves(run.truth[0, 0], part, as_complex(run.truth[0, 0]))
    along = (as_complex(run.points[:, 0]) @ move.conj()).real / (abs(move) ** 2).sum()
    return (along - np.median(along)) / PIXELS_A_MM


def _flash_kept(run: Run) -> float:
    """In the frame of its true peak, so that any lag counts against it."""
    return _millimetres(run, "brows")[len(run.reports) // 2] / FLASH_MM


def _tremor_kept(run: Run) -> float:
    """In phase with the true movement."""
    wave = np.sin(2 * np.pi * TREMOR_HERTZ * np.array(run.times))
    return float(_millimetres(run, "mouth corners") @ wave / (wave @ wave)) / TREMOR_MM
