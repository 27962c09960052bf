"""Sign-offs: a person's verdict on the code of a change, where an approval is one on a record's text.

`record` and `kinds` define what is stored. `matching` decides whether a sign-off is of the present diff, and
`verdicts` whose it is and whether it stands. `coverage` applies the team's policy to both. `review` and
`display` prepare what a person reads, `giving` records their verdict, and `requests` keeps what agents have
asked for.
"""
