"""The commands that show, check and correct the history."""
