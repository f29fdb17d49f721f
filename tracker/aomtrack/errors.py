"""The one kind of error that users are meant to read."""


class AomtrackError(Exception):
    """A fault in the input or the set-up. Its message is one line that names the cause."""


class FrameError(AomtrackError, ValueError):
    """An array that cannot be used as an image."""


class ModelError(AomtrackError):
    """A model file that is missing, damaged, foreign or too new."""


class OutputError(AomtrackError):
    """A result that cannot be written or sent."""
