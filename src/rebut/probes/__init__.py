"""Checks that need no model, a file each."""
