"""Unbuffered text output that always ends with a whole record."""

import sys
from contextlib import suppress
from io import FileIO

from aomtrack.files import PendingFile, write_error, writing
from aomtrack.outputs.base import OutputError


class RecordFile:
    """Writes at once, so that a kill loses nothing. With no `file` it writes to standard output."""

    def __init__(self, file: PendingFile | None) -> None:
        self._file = file
        self._name = file.partial if file else "standard output"
        self._whole_bytes = 0
        self._stream: FileIO | None = None

    def write(self, records: bytes) -> None:
        written = 0
        try:
            if self._stream is None:  # Not before, so that a run which never starts leaves nothing.
                file = self._file
                self._stream = file.create() if file else FileIO(sys.stdout.fileno(), "w", closefd=False)
            while written < len(records):
                written += self._stream.write(records[written:]) or 0
        except OSError as error:
            if self._file and self._stream:
                with suppress(OSError):
                    self._stream.seek(self._stream.truncate(self._whole_bytes))
            elif isinstance(error, BrokenPipeError):
                raise PipeClosed("standard output was closed") from error
            raise write_error(self._name, error) from error
        self._whole_bytes += written

    def close(self, complete: bool) -> None:
        if self._stream:
            with writing(self._name):
                self._stream.close()
        if self._file and complete:
            self._file.commit()


class PipeClosed(OutputError):
    """The program that was reading standard output has ended, as `head` does."""
