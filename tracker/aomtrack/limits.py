"""Limits on size, all far above real use."""

MAX_FRAME_SIDE = 16384
MAX_FRAME_PIXELS = 8192 * 8192
MAX_FACES = 64
MAX_PTS_BYTES = 1 << 20
MAX_XML_BYTES = 1 << 30
