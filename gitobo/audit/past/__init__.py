"""Judging what has landed on a branch by the policy, keys and records of the moment at which it landed.

`changes` divides the branch into changes, `state` shows the records as they were, and `branch` gives both
to the gate. `audit`, `why`, `blame` and `verify` all go through `branch.Branch`.
"""
