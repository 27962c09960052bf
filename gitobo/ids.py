"""Distinct types for the strings that identify things, so that mypy notices when two are mixed up.

A string gets its type where it enters: in a model's field, a query, or the function that checks it.
"""

from typing import NewType

# A record's twelve hex digits, the same in every clone.
Key = NewType("Key", str)
# The full hex id of a commit, of the state or of the user's code.
CommitId = NewType("CommitId", str)
# The name that an agent gave, on one line. Where no agent acts, it is the git user's name.
AgentName = NewType("AgentName", str)
# A session's file name, as callers give it: `session_20270101_090000.json`.
SessionName = NewType("SessionName", str)
