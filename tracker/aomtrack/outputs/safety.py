"""Safe writing, which is in `aomtrack.files`."""

from aomtrack.files import PARTIAL, PendingFile, check_output, partial_path, safe_output, writing

__all__ = ["PARTIAL", "PendingFile", "check_output", "partial_path", "safe_output", "writing"]
