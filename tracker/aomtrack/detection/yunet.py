"""Proposals from a YuNet file that the user has."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aomtrack.detection.proposals import Proposal, Region, Tile
from aomtrack.errors import ModelError
from aomtrack.kernels.shapes import Shape
from aomtrack.landmarks import LEFT_EYE, NOSE_TIP, RIGHT_EYE, as_complex
from aomtrack.limits import MAX_MODEL_BYTES
from aomtrack.model.shape import ShapeModel

_SMALLEST_FACE = 20  # The width in its own input at which YuNet is reliable.
_SCORE = 0.6
_MODES = 7
_POINT_NOISE = 0.06  # Of its five points, in rms.


class YuNetProposer:
    """It imports OpenCV only when used, so that the built-in detector works where OpenCV cannot load."""

    def __init__(self, path: str | os.PathLike[str], shape: ShapeModel) -> None:
        import cv2

        from aomtrack.opencv_log import ERRORS, opencv_log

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

    def propose(self, frame: NDArray[np.uint8], tile: Tile) -> list[Proposal]:
        import cv2

        left, top, right, bottom = map(int, tile.padded(tile.face, 0, *frame.shape[:2])[:4])
        part, scale = frame[top:bottom, left:right], _SMALLEST_FACE / tile.face
        size = round(part.shape[1] * scale), round(part.shape[0] * scale)
        if min(size) < _SMALLEST_FACE:
            return []
        image = cv2.resize(part, size, interpolation=cv2.INTER_AREA)
        self._network.setInputSize(size)
        _, found = self._network.detect(
            cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image[:, :, :3]
        )
        proposals = []
        for row in () if found is None else found:
            start = self._through(complex(left, top) + as_complex(row[4:14].reshape(5, 2)) / scale)
            proposals.append(
                Proposal(start, Region(complex(start.mean()), float(start.std())), float(row[14]))
            )
        return proposals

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
