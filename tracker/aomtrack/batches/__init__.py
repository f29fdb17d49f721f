"""Many inputs into one folder: their names, what is out of date, and the summary."""
