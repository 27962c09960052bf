"""From a range of commits to the work that they name, and whether that work satisfies the team's policy.

`commit_range` finds the commits, `rules` the base branch's policy, `tracing` the work and `verdicts` its
approvals. `evaluation` runs the `checks` on all that, and `report` turns the result into one document.
"""
