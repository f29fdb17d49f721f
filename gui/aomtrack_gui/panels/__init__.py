"""The dockable instruments."""
