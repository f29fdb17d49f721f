"""Events and action units against what is known of the footage, and the time that a report takes.

The blinks were labelled by Fogelton and Benesova; a blink that we find counts if it overlaps one. Speech is
where the sound is within 25 dB of its loudest. The smiles are morphs between two photos of each studio
person. Other photos of them are warped through their 3D points, so that they nod, shake, talk and glance.
OpenFace's action units are model-labelled.

The rule that talking starts after the lips' first move was chosen with the two talking clips in view.
"""

import csv
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import av
import cv2
import numpy as np

import aomtrack
from aomtrack.analysis.events.people import Kind
from aomtrack.analysis.events.spans import Span
from aomtrack.jobs import Job, Run
from aomtrack.outputs import CROPS_LISTING
from aomtrack.results.rows import Block
from aomtrack.results.table import Collector, Results
from aomtrack.sources import open_source
from aomtrack.sources.photo import read_image
from aomtrack_bench.bench import Bench
from aomtrack_bench.footage import puppet
from aomtrack_bench.footage.files import write_video
from aomtrack_bench.footage.studio import people
from aomtrack_bench.sections.clips import TALKING
from aomtrack_bench.sections.command import _timed
from aomtrack_bench.table import OURS, Row, single

*_GRID, _FRANCK = TALKING
_SPEECH_DECIBELS = 25  # Under the loudest 20 ms.
_UNITS = ("AU10_r", "AU12_r", "AU25_r", "AU26_r", "AU45_r")
_HOUR = 3600 * 30


def rows(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, clips = Path(name), bench.data.folder / "clips"
        franck = _track(bench, clips / _FRANCK)
        yield from _blinks(bench, franck, folder)
        for clip in _GRID:
            spans, (start, end) = _spans(_track(bench, clips / clip), Kind.TALKING), _speech(clips / clip)
            errors = f"{spans[0][0] - start:+.2f} s; {spans[-1][1] - end:+.2f} s" if spans else "not found"
            yield Row(f"{clip}: start and end of talking, less the sound's", {OURS: errors})
        yield from _smiles(bench, folder)
        yield from _gestures(bench, folder)
        yield _crops(bench, folder)
        yield _action_units(bench)
        yield from _an_hour(franck, folder, _HOUR // 10 if bench.data.quick else _HOUR)


def _track(bench: Bench, path: Path) -> Results:
    return aomtrack.track_video(path, corrections=False, model=bench.model, fitter=bench.fitter)


def _spans(results: Results, kind: Kind) -> list[Span]:
    return [span for person in results.findings("") for span in person.readings[kind].spans]


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _matches(found: Sequence[Span], truths: Sequence[Span]) -> int:
    """Each true span is matched with at most one that overlaps it."""
    left = list(found)
    for truth in truths:
        if match := next((each for each in left if _overlap(each, truth)), None):
            left.remove(match)
    return len(found) - len(left)


def _blinks(bench: Bench, whole: Results, folder: Path) -> Iterator[Row]:
    path = bench.data.folder / "clips" / _FRANCK

    def copy(shrink: int, skip: int) -> Results:
        with open_source(path) as source:
            frames = (frame.image for frame in source if not frame.index % skip)
            small = (cv2.resize(each, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA) for each in frames)
            images = (np.asarray(each, np.uint8) for each in small)
            return _track(bench, write_video(folder / "copy.mp4", images, source.frame_rate / skip))

    with open_source(path) as source, np.load(path.with_suffix(".blinks.npz")) as labels:
        truths = [
            (first / source.frame_rate, (last + 1) / source.frame_rate) for first, last in labels["blinks"]
        ]
    for title, results in (
        (f"The {len(truths)} labelled blinks of {_FRANCK}: F1", whole),
        ("· at half the size", copy(2, 1)),
        ("· at half the frame rate", copy(1, 2)),
    ):
        right = _matches(found := _spans(results, Kind.BLINK), truths)
        note = f"{right} found, {len(found) - right} false"
        yield single(title, 2 * right / (len(found) + len(truths)), "{:.3f}", note)


def _speech(path: Path) -> Span:
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
        resampler = av.AudioResampler("flt", "mono", 16000)
        wave = np.hstack([part.to_ndarray()[0] for frame in frames for part in resampler.resample(frame)])
        video = container.streams.video[0]
        delay = (frames[0].time or 0) - float((video.start_time or 0) * (video.time_base or 0))
    levels = wave[: len(wave) // 320 * 320].reshape(-1, 320).std(axis=1)
    loud = np.flatnonzero(levels > levels.max() / 10 ** (_SPEECH_DECIBELS / 20))
    return delay + loud[0] / 50, delay + (loud[-1] + 1) / 50


def _smiles(bench: Bench, folder: Path) -> Iterator[Row]:
    """Each person rests, smiles twice, and rests, with dissolves between their two photos."""
    times, counts, fronts = (
        np.arange(150) / puppet.RATE,
        Counter[str](),
        [each.front for each in people(bench.data)],
    )
    shares, truths = (
        np.interp(times, [1, 1.3, 2.3, 2.6, 3.6, 3.9, 4.9, 5.2], [0, 1, 1, 0] * 2),
        [(1, 2.6), (3.6, 5.2)],
    )
    for front in fronts:
        rest, smile = read_image(front), read_image(front.with_name(front.name.replace("neutral", "smiling")))
        images = puppet.noisy(puppet.morphed(rest, smile, shares), seed=0)
        results = _track(bench, write_video(folder / "smile.mp4", images, puppet.RATE))
        right = _matches(found := _spans(results, Kind.SMILE), truths)
        counts.update(right=right, false=len(found) - right, talking=len(_spans(results, Kind.TALKING)))
    title = f"Smiles of {len(fronts)} people who were asked for one: found"
    yield single(title, counts["right"] / (2 * len(fronts)), "{:.0%}", f"{counts['false']} false")
    yield single("· spans of talking in those clips", counts["talking"], "{}")


def _gestures(bench: Bench, folder: Path) -> Iterator[Row]:
    fronts, false = [each.front for each in people(bench.data)][::3], Counter[str]()
    for title, views in (
        ("facing the camera", ["front"]),
        ("turned by 45°", ["left_3quarter", "right_3quarter"]),
    ):
        right, made = Counter[Kind](), Counter[Kind]()
        for seed, front in enumerate(fronts):
            image = read_image(front.with_name(front.name.replace("front", views[seed % len(views)])))
            postures, acts = puppet.script(1000 * len(views) + seed)
            images = puppet.noisy(puppet.filmed(image, aomtrack.find_faces(image)[0], postures), seed)
            results = _track(bench, write_video(folder / "puppet.mp4", images, puppet.RATE))
            for kind in (Kind.NOD, Kind.SHAKE, Kind.TALKING):
                truths, found = (
                    [(act.start, act.end) for act in acts if act.name == kind],
                    _spans(results, kind),
                )
                made[kind] += len(truths)
                right[kind] += _matches(found, truths)
                false[kind] += sum(not any(_overlap(span, truth) for truth in truths) for span in found)
        cells = "; ".join(f"{right[kind]} of {made[kind]}" for kind in made)
        yield Row(f"Moved photos, {title}: nods; shakes; talking found", {OURS: cells})
    title = "· false ones, also from speech, glances and a shaking camera"
    yield Row(title, {OURS: "; ".join(map(str, false.values()))})


def _crops(bench: Bench, folder: Path) -> Row:
    """The upper half of a crop should not move while the jaw and the camera do."""
    shifts = []
    for seed, person in enumerate(people(bench.data)[::6]):
        image, (postures, _) = read_image(person.front), puppet.script(seed)
        postures = [puppet.Posture(), *(each for each in postures if each.jaw or any(each.camera))]
        images = puppet.noisy(puppet.filmed(image, aomtrack.find_faces(image)[0], postures), seed)
        video, listing = (
            write_video(folder / "crops.mp4", images, puppet.RATE),
            folder / "crops" / CROPS_LISTING,
        )
        job = Job(video, crops=listing, force=True, config=aomtrack.TrackerConfig(model=bench.model))
        with job.open_source() as source:
            Run(job, source).run()
        first, *others = (
            read_image(path)[:56, :, 1].astype(np.float32) for path in sorted(listing.parent.glob("*/*.png"))
        )
        window = cv2.createHanningWindow(first.shape[::-1], cv2.CV_32F)
        shifts += [np.linalg.norm(cv2.phaseCorrelate(first * window, each * window)[0]) for each in others]
    return single(
        "Crops in speech and a shaking camera: mean shift of the eyes", float(np.mean(shifts)), "{:.2f} px"
    )


def _action_units(bench: Bench) -> Row:
    path = bench.data.folder / "peers" / "openface_sample.mp4"
    ours = _track(bench, path).columns()
    with path.with_suffix(".csv").open(newline="") as file:
        theirs = {int(line["frame"]): line for line in csv.DictReader(file)}

    def correlation(unit: str) -> float:
        pairs = zip(ours["frame"][ours["primary"] > 0].tolist(), ours[unit][ours["primary"] > 0], strict=True)
        both = [
            (value, float(theirs[frame][unit])) for frame, value in pairs if frame in theirs and value >= 0
        ]
        return np.corrcoef(np.transpose(both))[0, 1]

    cells = "; ".join(f"{correlation(unit):.2f}" for unit in _UNITS)
    return Row("Action units 10; 12; 25; 26; 45: correlation with OpenFace's", {OURS: cells})


def _an_hour(results: Results, folder: Path, count: int) -> Iterator[Row]:
    """The clip's rows, over and over, at 30 frames a second."""
    collector, rows = Collector(results.layout, folder), results.rows(results.faces)
    for start in range(0, count, len(rows)):
        rows = rows[: count - start]
        rows["frame"] = start + 1 + np.arange(len(rows))
        rows["timestamp"] = ((rows["frame"] - 1) / 30).round(6)
        collector.add(Block(rows, {}))
    for suffix in (".csv", ".npz", ".jsonl"):
        collector.results().save(path := folder / f"long{suffix}")
        usage = _timed(
            sys.executable, "-m", "aomtrack_cli", "report", path, "-o", folder / "report", "--force"
        )
        yield single(
            f"`aomtrack report` on {count:,} rows of {suffix}: processor time",
            usage.processor_seconds,
            "{:.1f} s",
        )
        path.unlink()
