"""The one kind of error that users are meant to read."""

from types import UnionType


class AomtrackError(Exception):
    """A fault in the input or the set-up. Its message is one line that names the cause."""


class FrameError(AomtrackError, ValueError):
    """An array that cannot be used as an image."""


class ModelError(AomtrackError):
    """A model file that is missing, damaged, foreign or too new."""


class OutputError(AomtrackError):
    """A result that cannot be written or sent."""


def check_types(kind: type | UnionType, described: str, **values: object) -> None:
    """Raise an AomtrackError that names the first of these values that is not of this kind."""
    for name, value in values.items():
        if not isinstance(value, kind):
            raise AomtrackError(f"{name} must be {described}, not {type(value).__name__}.")
