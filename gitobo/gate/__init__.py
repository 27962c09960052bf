"""The merge gate behind `check` and `report`: whether a range's commits have the approvals they need.

`commit_range` finds the commits, `rules` the base branch's policy, `tracing` the work and `verdicts` its
approvals. `evaluation` runs the `checks` on all that, and `report` turns the result into one document.
"""
