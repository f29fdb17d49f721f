"""Results as Markdown rows, each judged against its target."""

import math
from collections.abc import Iterable
from typing import NamedTuple


class Target(NamedTuple):
    limit: float
    higher_is_better: bool

    def met_by(self, value: float) -> bool:
        return bool(value >= self.limit if self.higher_is_better else value <= self.limit)


def at_least(limit: float) -> Target:
    return Target(limit, higher_is_better=True)


def at_most(limit: float) -> Target:
    return Target(limit, higher_is_better=False)


class Row(NamedTuple):
    measure: str
    value: float
    form: str
    """A format string for the value, the target and the peer's value."""
    target: Target | None = None
    peer: float | str | None = None
    """Refined MediaPipe's value, or text that names another peer."""
    note: str = ""
    detail: bool = False
    """Printed only on request."""

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.target.met_by(self.value)

    def markdown(self) -> str:
        ours = self._text(self.value) + (f" ({self.note})" if self.note else "")
        target = verdict = ""
        if self.target:
            target = f"{'≥' if self.target.higher_is_better else '≤'} {self._text(self.target.limit)}"
            verdict = "**missed**" if self.missed else "met"
        peer = self.peer or "" if isinstance(self.peer, str | None) else self._text(self.peer)
        return _line([("· " if self.detail else "") + self.measure, ours, target, verdict, peer])

    def _text(self, value: float) -> str:
        return "never" if math.isinf(value) else "none" if math.isnan(value) else self.form.format(value)


def heading(title: str) -> str:
    return f"\n### {title}\n\n{_line(['Measure', 'aomtrack', 'Target', 'Result', 'Peer'])}\n{'|---' * 5}|"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
