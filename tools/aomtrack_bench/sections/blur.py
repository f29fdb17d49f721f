"""Whether any detector still finds a face in a blurred clip.

Each clip is blurred as `--blur` does it. Every frame of the result then goes to a thorough `Tracker`, to
`find_faces`, and to Face Landmarker as a photo. A cell counts the frames in which it found a face.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from aomtrack.config import TrackerConfig
from aomtrack.jobs import Job, Run
from aomtrack.sources import open_source
from aomtrack.sources.names import VIDEO_SUFFIXES
from aomtrack_bench.bench import FIND_FACES, PEER, TRACKER, Bench
from aomtrack_bench.runs import Shot
from aomtrack_bench.sections.eyes import started_peers
from aomtrack_bench.table import Row, row


def rows(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name, started_peers(bench) as peers:
        for folder in ("clips", "hard", "peers"):
            clips = [
                path
                for path in sorted((bench.data.folder / folder).iterdir())
                if path.suffix in VIDEO_SUFFIXES
            ]
            found, frames, leaks = Counter[str](), 0, []
            for clip in bench.data.sample(clips):
                blurred = (bench.pictures or Path(name)) / f"{clip.stem}.blurred.mp4"
                job = Job(clip, blur=blurred, force=True, threads=1, config=TrackerConfig(model=bench.model))
                with job.open_source() as source:
                    Run(job, source).run()
                seekers = {TRACKER: bench.tracker(thorough=True), FIND_FACES: bench.finder()}
                seekers |= {PEER: peers.landmarker(video=False)} if peers else {}
                own = Counter(dict.fromkeys(seekers, 0))
                with open_source(blurred, threads=1) as source:
                    for frame in source:
                        shot, frames = Shot(frame.image, frame.timestamp), frames + 1
                        own.update(name for name, seek in seekers.items() if len(seek([shot])[0].points))
                found.update(own)
                leaks += [row(f"· {clip.name}", own, "{}")] * bool(own.total())
            yield row(f"`{folder}/`: {frames:,} frames", found, "{}")
            yield from leaks
