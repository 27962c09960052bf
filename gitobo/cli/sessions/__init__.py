"""The commands on whole sessions."""
