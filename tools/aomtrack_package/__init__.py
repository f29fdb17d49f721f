"""Building the self-contained app, behind tools/package."""
