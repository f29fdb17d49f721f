"""The picture area: each view paints the session, in the main window or in stage mode."""
