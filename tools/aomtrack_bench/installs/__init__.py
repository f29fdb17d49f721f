"""Checks that aomtrack installs and runs elsewhere, behind tools/check-installs."""
