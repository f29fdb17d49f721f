"""Reviewing a long video in the window: tracking all of it, memory, seeks and corrections.

The window opens an hour of the demo at 720p and 30 fps, as H.264 with a key frame every 250 frames, which is
x264's default. A seek decodes from the key frame before it, so the time until it is sharp grows with that
distance and with the bit rate. Until then it shows a small stored copy.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import psutil

from aomtrack.sources.demo import DemoSource
from aomtrack_bench.bench import Bench
from aomtrack_bench.gui.driver import open_window, wait, wait_for, write_clip
from aomtrack_bench.gui.probes import Crowding, Heartbeat
from aomtrack_bench.table import Row, single
from aomtrack_gui.session.session import Session

FOOTAGE = (1280, 720), 30
KEY_INTERVAL = 250
"""Frames: x264's default, and the longest in common use. Cameras write a key frame every second or two."""
SEEKS = 40


def rows(bench: Bench) -> Iterator[Row]:
    minutes = 1 if bench.data.quick else 60
    with open_window() as (window, folder):
        session, review = window.session, window.session.review
        part = write_clip(folder / "part.mp4", DemoSource(*FOOTAGE), KEY_INTERVAL)
        clip = _repeated(part, folder / "long.mp4", round(minutes * 60 * FOOTAGE[1] / KEY_INTERVAL))
        session.sources.open(clip)
        wait_for("the review", lambda: review.people.value)
        began, heartbeat, crowding, peak = time.perf_counter(), Heartbeat(), Crowding(), 0
        while not (people := review.finished):
            wait(0.1)
            peak = max(peak, psutil.Process().memory_info().rss)
        rate = people.results.frame_count / (time.perf_counter() - began)
        yield single(
            f"Tracking {minutes} min of 720p while it plays", rate, "{:.0f} fps", note=crowding.note()
        )
        yield single("· Longest hold of the GUI thread", heartbeat.stop(), "{:.0f} ms")
        yield single("· Peak memory of the app", peak / 1e6, "{:.0f} MB")
        yield single("· Stored for each face", people.results.spool.dtype.itemsize, "{:.0f} bytes")

        session.player.set_paused(True)
        random = np.random.default_rng(0)
        for reach, name in ((30, "within a second of a key frame"), (KEY_INTERVAL, "anywhere")):
            keys = random.integers(people.results.frame_count // KEY_INTERVAL, size=SEEKS) * KEY_INTERVAL
            times = [_seek_time(session, int(index)) for index in keys + random.choice(reach, SEEKS)]
            for measure, each in zip(
                (f"A seek {name}", "· Until it is sharp"), np.transpose(times), strict=True
            ):
                yield single(
                    f"{measure}, median", np.median(each), "{:.0f} ms", f"slowest {each.max():.0f} ms"
                )

        heartbeat = Heartbeat()
        for correct in (lambda: session.editor.split(min(people.frames_of)), session.editor.undo):
            correct()
            wait(0.5)
        yield single(
            "Longest hold of the GUI thread, for a split and its undoing", heartbeat.stop(), "{:.0f} ms"
        )


def _seek_time(session: Session, index: int) -> tuple[float, float]:
    """In ms, until the frame and its faces reach the GUI thread: first, and then fully decoded."""
    arrivals: list[tuple[float, bool]] = []

    def note() -> None:
        if (shown := session.feed.display_frame.value) and shown.result.frame.index == index:
            arrivals.append((time.perf_counter(), shown.result.fit_time > 0))

    session.feed.display_frame.connect(note)
    began = time.perf_counter()
    session.player.seek(index)
    wait_for("the frame", lambda: arrivals and arrivals[-1][1])
    session.feed.display_frame.disconnect(note)
    return 1000 * (arrivals[0][0] - began), 1000 * (arrivals[-1][0] - began)


def _repeated(part: str, path: Path, times: int) -> str:
    with av.open(str(path), "w") as file:
        for number in range(times):
            with av.open(part) as original:
                stream = original.streams.video[0]
                if not number:
                    copy = file.add_stream_from_template(stream)
                for packet in original.demux(stream):
                    if packet.pts is not None and packet.dts is not None:
                        shift = number * (stream.duration or 0)
                        packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, copy
                        file.mux(packet)
    return str(path)
