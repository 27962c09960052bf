"""Installing the git hooks."""
