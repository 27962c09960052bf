"""What the team knows about some code, across items, tickets, memories and the links to commits."""
