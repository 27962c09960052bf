"""Importing a scanner's findings from a SARIF log."""
