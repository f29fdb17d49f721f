"""What is derived from a fit: pose, expression and blinks."""
