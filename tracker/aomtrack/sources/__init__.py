"""Cameras, streams, videos, images and the demo: each yields timestamped frames."""

from pathlib import Path

from aomtrack.sources.base import Frame, Skipped, Source, SourceError, State, Status
from aomtrack.sources.names import DEMO, is_camera, is_url

__all__ = ["Frame", "Skipped", "Source", "SourceError", "State", "Status", "open_source"]


def open_source(
    spec: str | int | Path,
    *,
    resolution: tuple[int, int] | None = None,
    fps: float | None = None,
    frame_rate: float | None = None,
    threads: int = 0,
) -> Source:
    """Open "demo", a camera by its number, a URL, a video, an image or a folder of images.

    A `Path` always means a file or folder. `resolution` and `fps` are asked of a camera, which by default
    runs at its fastest rate. A `frame_rate` makes images the frames of one video, and not separate stills.
    `threads` decode a video; 0 suits the machine. Any thread may call this.
    A live source connects in the background, and tells of trouble in its `status`; any other raises at once.
    """
    # Each kind loads its own library, so that none waits for another's.
    if not isinstance(spec, Path):
        spec = str(spec)
        if spec == DEMO:
            from aomtrack.sources.demo import DemoSource

            return DemoSource()
        if is_camera(spec):
            from aomtrack.sources.camera import open_camera

            return open_camera(int(spec), resolution, fps)
        if is_url(spec):
            from aomtrack.sources.camera import open_url

            return open_url(spec)
    from aomtrack.sources.files import open_file

    return open_file(Path(spec), frame_rate, threads)
