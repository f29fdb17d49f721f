"""The benchmark against MediaPipe and dlib. Run it with tools/benchmark; it is not part of the wheel."""
