"""Ssh signatures: making them, and checking them against a team's list of signers."""
