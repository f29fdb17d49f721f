"""One photo, with its faces drawn on it or blurred."""

from collections.abc import Callable

from aomtrack.files import PendingFile
from aomtrack.outputs.base import Output, Result
from aomtrack.outputs.drawing import annotate
from aomtrack.outputs.folder import encoded
from aomtrack.outputs.lines import RecordFile
from aomtrack.sources.base import Image


class PhotoOutput(Output):
    def __init__(self, file: PendingFile, render: Callable[[Result], Image] = annotate) -> None:
        self._file, self._render = file, render
        self._records: RecordFile | None = None

    def write(self, result: Result) -> None:
        data = encoded(self._render(result), self._file.path)
        self._records = RecordFile(self._file)
        self._records.write(data)

    def close(self, complete: bool = True) -> None:
        if self._records:
            self._records.close(complete)
