"""The commands that import, export, migrate and sync."""
