"""Checking the state's whole history."""
