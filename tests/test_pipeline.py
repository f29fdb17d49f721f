import queue
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import aomtrack
from aomtrack import pipeline as pipeline_module
from aomtrack.finders import StillFinder, finder_for
from aomtrack.landmarks import nme
from aomtrack.outputs import Output, OutputError
from aomtrack.pipeline import Pipeline
from aomtrack.sources import SourceError, State, open_source
from aomtrack.sources.demo import PORTRAIT, DemoSource
from media import numbered, write_video


class Counting:
    """In a tracker's place."""

    state, left_out, resets = "searching", 0, 0

    def update(self, frame, timestamp):
        return []

    def reset(self):
        self.resets += 1


class Kept(Output):
    def __init__(self, fails_at=None):
        self.indices, self.complete, self.fails_at = [], None, fails_at

    def write(self, result):
        if result.frame.index == self.fails_at:
            raise OutputError("the disk is full")
        self.indices.append(result.frame.index)

    def close(self, complete=True):
        self.complete = complete


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("pipeline") / "clip.mp4", numbered(20))


@contextmanager
def playing(path, *outputs, paused=True, **options):
    """A pipeline on its thread, and a function that gives its next frame number, fault or end."""
    events = queue.Queue()
    pipeline = Pipeline(
        open_source(path),
        Counting(),
        outputs,
        interactive=True,
        on_result=lambda result: events.put(result.frame.index),
        on_status=lambda status: status.state == State.RUNNING or events.put(status.state),
        on_error=lambda output, error: events.put(str(error)),
        **options,
    )
    pipeline.set_paused(paused)
    thread = threading.Thread(target=pipeline.run)
    thread.start()
    try:
        yield pipeline, lambda: events.get(timeout=20)
    finally:
        pipeline.stop()
        thread.join()


def test_the_demo_is_tracked_from_end_to_end():
    demo, results = DemoSource((320, 240)), []
    assert Pipeline(demo, aomtrack.Tracker(), on_result=results.append).run()
    assert [len(result.faces) for result in results] == [1] * demo.frame_count
    errors = [nme(result.faces[0].points, demo.truth(result.frame.index)) for result in results]
    assert np.mean(errors) < 3 and max(errors) < 8


def test_photos_are_searched_and_only_files_are_tracked_thoroughly(clip, monkeypatch):
    monkeypatch.setattr(aomtrack.Tracker, "from_config", lambda config: config)
    config = aomtrack.TrackerConfig(max_faces=2)
    with open_source(clip) as video:
        assert finder_for(video, config) == aomtrack.TrackerConfig(max_faces=2, thorough=True)
    assert finder_for(SimpleNamespace(stills=False, live=True, paths=()), config) == config
    assert isinstance(finder_for(open_source(PORTRAIT), config), StillFinder)


def test_stopping_a_file_early_leaves_its_outputs_incomplete(clip):
    output = Kept()
    pipeline = Pipeline(open_source(clip), Counting(), [output], on_result=lambda result: pipeline.stop())
    assert not pipeline.run()
    assert (output.indices, output.complete) == ([0], False)


def test_a_failing_output_ends_the_run_and_closes_the_others(clip):
    good, bad = Kept(), Kept(fails_at=2)
    with pytest.raises(OutputError):
        Pipeline(open_source(clip), Counting(), [good, bad]).run()
    assert good.complete is bad.complete is False


def test_steps_and_seeks_show_exact_frames_and_only_jumps_reset(clip):
    with playing(clip) as (pipeline, shown):
        for move, index, resets in [
            (lambda: pipeline.step(1), 0, 0),
            (lambda: pipeline.step(1), 1, 0),
            (lambda: pipeline.seek(13), 13, 1),
            (lambda: pipeline.step(-1), 12, 2),
            (pipeline.refit, 12, 2),
            (lambda: pipeline.seek(99), 19, 3),
        ]:
            move()
            assert (shown(), pipeline.tracker.resets) == (index, resets)


def test_it_rests_at_the_end_and_play_starts_again(clip):
    with playing(clip, paused=False) as (pipeline, shown):
        for _ in range(2):
            assert [shown() for _ in range(21)] == [*range(20), State.ENDED]
            pipeline.set_paused(False)


def test_a_loop_goes_round(clip):
    with playing(clip, paused=False, loop=True) as (_, shown):
        assert [shown() for _ in range(23)] == [*range(20), 0, 1, 2]


def test_outputs_come_and_go_and_one_that_fails_is_dropped(clip):
    good, bad = Kept(), Kept(fails_at=0)
    with playing(clip, bad) as (pipeline, shown):
        pipeline.add_output(good)
        pipeline.step(1)
        assert [shown(), shown()] == ["the disk is full", 0]
        pipeline.remove_output(good)
        pipeline.step(1)
        assert shown() == 1
        assert (good.indices, good.complete, bad.complete) == ([0], True, False)


def test_damage_is_raised_or_shown(clip, tmp_path):
    (cut := tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    with pytest.raises(SourceError):
        Pipeline(open_source(cut), Counting()).run()
    with playing(cut, paused=False) as (_, shown):
        assert len(list(iter(shown, State.BROKEN))) > 3


@pytest.mark.parametrize("speed", [0.25, 1, 2])
def test_a_file_plays_at_its_own_timestamps(tmp_path, monkeypatch, speed):
    times, now, shown_at = [0, 0.04, 0.4, 0.44, 2], [0.0], []

    class Sleepless(queue.SimpleQueue):
        def get(self, timeout=None):
            now[0] += timeout + 1e-9
            raise queue.Empty

    monkeypatch.setattr(pipeline_module, "time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr(pipeline_module, "queue", SimpleNamespace(SimpleQueue=Sleepless, Empty=queue.Empty))
    source = open_source(write_video(tmp_path / "uneven.mp4", numbered(5), times=times))
    Pipeline(source, Counting(), speed=speed, on_result=lambda result: shown_at.append(now[0])).run()
    assert shown_at == pytest.approx([time / speed for time in times])
