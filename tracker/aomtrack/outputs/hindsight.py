"""Tables that get a recording's rows a few seconds late, once hindsight has mended and smoothed them."""

from collections.abc import Iterator

from aomtrack.outputs.base import Result
from aomtrack.outputs.tables import Table, TableOutput
from aomtrack.results.hindsight import Hindsight
from aomtrack.results.rows import FrameFaces


class HindsightOutput(TableOutput):
    def __init__(self, hindsight: Hindsight, *tables: Table) -> None:
        super().__init__(*tables)
        self._hindsight = hindsight

    def write(self, result: Result) -> None:
        self._add(self._hindsight.add(result.frame, result.faces))

    def _remaining(self) -> Iterator[list[FrameFaces]]:
        return self._hindsight.finish()
