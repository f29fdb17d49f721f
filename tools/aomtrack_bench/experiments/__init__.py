"""The experiments of the two papers, on the data that we have."""
