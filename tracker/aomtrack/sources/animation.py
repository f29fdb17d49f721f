"""Animated WebP, PNG and AVIF, read as videos through Pillow."""

from pathlib import Path

from aomtrack.sources.base import Frame, Source, check_file
from aomtrack.sources.photo import open_header, reporting_damage, to_bgr

UNSTATED_DURATION = 0.1
"""Seconds for which browsers show a frame whose duration is 0."""


class AnimationSource(Source):
    """Frames are drawn over earlier ones, so damage ends the animation, and a seek decodes all before it."""

    frame_count: int

    def __init__(self, path: Path) -> None:
        self.name, self.path, self.paths = str(path), path, (path,)
        check_file(path)
        self._times = [0.0]  # Of each frame decoded so far, and of the next.
        self._open()
        try:
            self.read()  # Its duration gives the frame rate.
        finally:
            self.close()
        self._open()

    def read(self) -> Frame | None:
        index = self._next
        if index >= self.frame_count:
            return None
        with reporting_damage(self.path, f" after frame {index}, at {self._times[index]:.2f} s"):
            self._animation.seek(self._first + index)
            image = to_bgr(self.path, self._animation)
        if index + 1 == len(self._times):
            self._times.append(
                self._times[-1] + (self._animation.info["duration"] / 1000 or UNSTATED_DURATION)
            )
            self.frame_rate = (index + 1) / self._times[-1]
        self._next += 1
        return Frame(image, index, self._times[index])

    def seek(self, index: int) -> None:
        if index < self._next:
            self.close()
            self._open()
        while self._next < index and self.read():
            pass

    def timestamp_of(self, index: int) -> float:
        return self._times[index] if 0 <= index < len(self._times) else super().timestamp_of(index)

    def close(self) -> None:
        self._file.close()

    def _open(self) -> None:
        with reporting_damage(self.path):
            self._file = self.path.open("rb")
            self._animation = open_header(self.path, self._file)
        # A PNG may start with a picture for viewers that cannot animate, which is not one of its frames.
        self._first = int(self._animation.info.get("default_image", False))
        self.frame_count = getattr(self._animation, "n_frames", 1) - self._first
        self._next = 0
