"""The `aomtrack` command."""
