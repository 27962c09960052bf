"""The commands that set gitobo up, serve it and check it."""
