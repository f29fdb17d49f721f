"""Cameras, streams, videos, images and the demo: each yields timestamped frames."""
