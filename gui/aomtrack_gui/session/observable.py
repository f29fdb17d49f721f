"""Values and events that widgets subscribe to. All are set, emitted and heard on the GUI thread."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Event(Generic[T]):
    def __init__(self) -> None:
        self._listeners: list[Callable[[T], object]] = []

    def subscribe(self, listener: Callable[[T], object]) -> None:
        self._listeners.append(listener)

    def when(self, condition: Callable[[T], object], action: Callable[[], object]) -> None:
        """Do `action` after each value that meets `condition`."""
        self.subscribe(lambda value: action() if condition(value) else None)

    def emit(self, value: T) -> None:
        for listener in self._listeners:
            listener(value)


class Value(Event[T]):
    """A value that tells its listeners of each change."""

    def __init__(self, default: T) -> None:
        super().__init__()
        self.default = default
        self._value = default

    @property
    def value(self) -> T:
        return self._value

    def set(self, value: T) -> None:
        if value != self._value:
            self._value = value
            self.emit(value)

    def bind(self, listener: Callable[[T], object]) -> None:
        """Subscribe, and hear the present value at once."""
        self.subscribe(listener)
        listener(self._value)


def on_any(listener: Callable[[], object], *events: Event) -> None:
    """Call `listener` now, and again after each of the events."""
    for event in events:
        event.subscribe(lambda _: listener())
    listener()
