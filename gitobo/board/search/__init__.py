"""Searching memory, by its words and by their meaning."""
