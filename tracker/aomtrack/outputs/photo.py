"""A photo with its faces drawn on it."""

import cv2

from aomtrack.files import PendingFile
from aomtrack.outputs.base import Output, OutputError, Result
from aomtrack.outputs.drawing import annotate
from aomtrack.outputs.lines import RecordFile


class PhotoOutput(Output):
    def __init__(self, file: PendingFile) -> None:
        self._file = file
        self._records: RecordFile | None = None

    def write(self, result: Result) -> None:
        encoded, data = cv2.imencode(self._file.path.suffix, annotate(result))
        if not encoded:
            raise OutputError(f"cannot encode {self._file.path}")
        self._records = RecordFile(self._file)
        self._records.write(data.tobytes())

    def close(self, complete: bool = True) -> None:
        if self._records:
            self._records.close(complete)
