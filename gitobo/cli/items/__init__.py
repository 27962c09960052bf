"""The commands on a session's items, and the interactive review."""
