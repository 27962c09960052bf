"""Installs and removes the git hooks."""
