"""The window benchmark and the soak: tools/benchmark-window and tools/soak. Not part of the wheel."""
