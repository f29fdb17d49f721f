"""Tables, labels, videos and live streams: each takes one frame's result at a time."""
