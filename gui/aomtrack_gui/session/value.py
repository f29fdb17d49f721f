"""A value that is also a psygnal signal. Values are set, and their slots run, on the GUI thread."""

from collections.abc import Callable
from typing import Generic, TypeVar

from psygnal import SignalInstance

T = TypeVar("T")


class Value(SignalInstance, Generic[T]):
    """Emits its new value whenever that changes."""

    def __init__(self, default: T) -> None:
        super().__init__((object,))
        self.default = self._value = default

    @property
    def value(self) -> T:
        return self._value

    def set(self, value: T) -> None:
        if value != self._value:
            self._value = value
            self.emit(value)

    def bind(self, slot: Callable[[T], object]) -> None:
        """Connect `slot`, and call it with the present value."""
        self.connect(slot, check_nargs=False, max_args=1)
        slot(self._value)


def connect_all(slot: Callable[[], object], *signals: SignalInstance) -> None:
    """Call `slot` now, and after each of the signals."""
    for signal in signals:
        signal.connect(slot, check_nargs=False, max_args=0)
    slot()
