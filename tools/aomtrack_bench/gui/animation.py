"""Film the window on the demo, into the animated picture that is named on the command line."""

import sys
import time

import PIL.Image

from aomtrack.sources.demo import DURATION
from aomtrack_bench.gui.driver import open_window, wait

_WINDOW, _WIDTH, _RATE, _QUALITY = (1200, 760), 880, 10, 45


def film() -> list[PIL.Image.Image]:
    """One whole loop of the demo."""
    with open_window() as (window, _):
        window.resize(*_WINDOW)
        wait(1)
        start, pictures = time.monotonic(), []
        for index in range(round(DURATION * _RATE)):
            wait(max(start + index / _RATE - time.monotonic(), 0))
            pictures.append(window.grab())
        return [PIL.Image.fromqpixmap(picture).convert("RGB") for picture in pictures]


def main(path: str) -> None:
    first, *rest = (each.resize((_WIDTH, round(_WIDTH * each.height / each.width))) for each in film())
    first.save(path, save_all=True, append_images=rest, duration=1000 // _RATE, loop=0, quality=_QUALITY)


if __name__ == "__main__":
    main(sys.argv[1])
