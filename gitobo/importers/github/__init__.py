"""Importing what GitHub's command line, `gh`, prints."""
