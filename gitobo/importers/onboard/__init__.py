"""Importing On Board's folder."""
