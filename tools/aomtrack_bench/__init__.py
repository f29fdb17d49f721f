"""The benchmark against MediaPipe. Run it with tools/benchmark; it is not part of the wheel."""
