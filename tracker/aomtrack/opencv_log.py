"""OpenCV's log level, whose functions moved in 4.13. Intel Macs need the releases before that."""

from typing import Any

import cv2

SILENT, ERRORS = 0, 2

opencv_log: Any = getattr(cv2.utils, "logging", cv2)
