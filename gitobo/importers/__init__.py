"""Importing other programs' files as records, and exporting records as files."""
