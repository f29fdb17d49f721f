"""The public home of `BlinkDetector`."""

from aomtrack.analysis.blinks import Blink, BlinkDetector

__all__ = ["Blink", "BlinkDetector"]
