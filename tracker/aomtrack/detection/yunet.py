"""Proposals from a YuNet file that the user has: better than the templates on crowds and profiles."""

import os
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.protocol import FACE_WIDTH
from aomtrack.errors import ModelError
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LEFT_EYE, NOSE_TIP, RIGHT_EYE, as_complex
from aomtrack.limits import MAX_MODEL_BYTES
from aomtrack.model.shape import ShapeModel
from aomtrack.opencv_log import ERRORS, opencv_log

_SMALLEST_FACE = 20  # The width in its own input at which YuNet is reliable.
_LONGEST_SIDE = 2560
_SCORE = 0.6
_MODES = 7
_POINT_NOISE = 0.06  # Of its five points, in rms.


class YuNetProposer:
    def __init__(self, path: str | os.PathLike[str], shape: ShapeModel) -> None:
        log_level = opencv_log.getLogLevel()
        try:
            if Path(path).stat().st_size > MAX_MODEL_BYTES:
                raise ModelError(f"{path}: too large for a YuNet detector")
            weights = np.fromfile(path, np.uint8)
            opencv_log.setLogLevel(ERRORS)  # It warns of its own defaults.
            self._network = cv2.FaceDetectorYN.create(
                "onnx", weights, np.empty(0, np.uint8), (64, 64), _SCORE
            )
            self._network.detect(np.zeros((64, 64, 3), np.uint8))
        except OSError as error:
            raise ModelError(f"{path}: cannot read the detector: {error.strerror}") from error
        except cv2.error as error:
            raise ModelError(f"{path}: not a YuNet .onnx file that OpenCV can run") from error
        finally:
            opencv_log.setLogLevel(log_level)
        self._shape = shape

    def propose(self, frame: NDArray[np.uint8], min_face: float) -> Iterator[Shape]:
        height, width, channels = frame.shape
        scale = min(_SMALLEST_FACE / min_face, _LONGEST_SIDE / max(height, width))
        size = round(width * scale), round(height * scale)
        if min(size) < _SMALLEST_FACE:
            return
        image = cv2.resize(frame, size, interpolation=cv2.INTER_AREA)
        self._network.setInputSize(size)
        _, found = self._network.detect(
            cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if channels == 1 else image[:, :, :3]
        )
        for row in () if found is None else found:
            yield self._through(as_complex(row[4:14].reshape(5, 2)) / scale)

    def propose_part(
        self, frame: NDArray[np.uint8], min_face: float, begin: float, end: float
    ) -> Iterator[Shape]:
        return self.propose(frame, min_face) if begin == 0 else iter(())

    def propose_near(self, frame: NDArray[np.uint8], centre: complex, radius: float) -> Iterator[Shape]:
        return self.propose(frame, radius * FACE_WIDTH / 2)

    def _through(self, five: NDArray[np.complex128]) -> Shape:
        """The likeliest shape with these eyes, nose tip and mouth corners."""
        shapes = as_complex(np.vstack([self._shape.mean[None], self._shape.basis[:_MODES]]))
        eyes = shapes[:, LEFT_EYE].mean(axis=1), shapes[:, RIGHT_EYE].mean(axis=1)
        mean, *modes = np.column_stack([*eyes, shapes[:, [NOSE_TIP, 48, 54]]])
        axis, origin = np.polyfit(mean, five, 1)
        design = np.array(modes).view(np.float64)
        prior = np.diag(
            (_POINT_NOISE / np.where(self._shape.deviations[:_MODES] > 0, self._shape.deviations[:_MODES], 9))
            ** 2
        )
        parameters = np.linalg.solve(
            design @ design.T + prior, design @ ((five - origin) / axis - mean).view(np.float64)
        )
        return origin + axis * self._shape.instance(parameters)
