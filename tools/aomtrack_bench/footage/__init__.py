"""Generated footage, whose truth is exact."""
