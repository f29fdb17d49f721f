"""Blurring every head. One missed frame is a leak, so all of it errs towards covering."""
