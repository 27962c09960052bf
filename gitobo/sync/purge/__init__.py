"""Taking text out of the state's history, in every clone. docs/purge.md describes the method."""
