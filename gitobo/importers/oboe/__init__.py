"""Importing and exporting oboe-mcp's session files."""
