"""Undoing one action, in a new commit."""
