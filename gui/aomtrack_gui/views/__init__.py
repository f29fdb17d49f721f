"""The picture area: each view paints the session on a canvas, in the window or on the stage."""
