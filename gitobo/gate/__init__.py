"""From a range of commits to the work that they name, and whether that work satisfies the team's policy.

`span` finds the commits and the base branch's rules, `tracing` the work, `verdicts` what each approval is
worth, and `rules` what is wrong. `report` gathers all that into the one document that every format shows.
"""
