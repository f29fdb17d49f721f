"""A whole recording's tracks as arrays: reading, writing, hindsight and corrections."""
