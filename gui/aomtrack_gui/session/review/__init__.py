"""Reviewing a recording: its whole-file tracks, and the corrections that the user makes to them."""
