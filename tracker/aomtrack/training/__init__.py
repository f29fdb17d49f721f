"""Data sets, learning each part of a model, and evaluation."""
