"""The two papers' experiments, on the data that we have. They are not part of the wheel."""
