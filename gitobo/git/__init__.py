"""The user's repository: finding it, its config and its code, and the one place that starts git."""
